import { z } from "zod";
import { SECOND_MS, utcDay } from "@/server/core/clock";
import { unknownUnless, words } from "./fields";
import { readAllPages } from "./pages";
import type { Call, Transport } from "./transport";
import type { Charge } from "./types";

/** Prepaid funds are in `credit` and debts in `balance`, but vast.ai documents each as the only one. */
const creditSchema = z.union([
  z
    .object({ credit: z.number(), balance: unknownUnless(z.number()) })
    .transform(({ credit, balance }) => credit + Math.min(balance ?? 0, 0)),
  z.object({ balance: z.number() }).transform(({ balance }) => balance),
]);

const chargesPageSchema = z.object({
  results: z.array(
    z.object({
      source: words(100),
      start: z.number().min(0).max(1e11),
      amount: z.number(),
      metadata: unknownUnless(z.object({ label: words(1_024) })),
    }),
  ),
  next_token: z.string().nullish(),
});

export function readCredit(transport: Transport): Promise<number> {
  return transport.call({ endpoint: "user", method: "GET", path: "/v0/users/current/" }, creditSchema);
}

/** What instances were charged. Volumes and serverless endpoints are left out. */
export async function readCharges(transport: Transport, from: Date, to: Date): Promise<Charge[]> {
  const day = { gte: Math.floor(from.getTime() / SECOND_MS), lte: Math.floor(to.getTime() / SECOND_MS) };
  // The API's limit is 500, but vast.ai's own client never asks for more than 100.
  const query = { select_filters: { day }, limit: 100 };
  const call: Call = { endpoint: "charges", method: "GET", path: "/v0/charges/", query };
  const pages = await readAllPages(transport, call, chargesPageSchema);

  return pages
    .flatMap((page) => page.results)
    .flatMap(({ source, start, amount, metadata }) => {
      const vastId = /^instance-(\d{1,9})$/.exec(source ?? "")?.[1];
      if (!vastId) return [];
      const label = metadata?.label ?? null;
      return [{ vastId: Number(vastId), label, day: utcDay(new Date(start * SECOND_MS)), dollars: amount }];
    });
}
