import { z } from "zod";
import { DAY_MS, SECOND_MS } from "@/server/core/clock";
import type { Charge } from "../types";
import { unknownUnless, words } from "./fields";
import { pageRows, pageToken, readAllPages } from "./pages";
import type { Call, Transport } from "./transport";

/** Prepaid funds are in `credit` and debts in `balance`, but vast.ai documents each as the only one. */
const creditSchema = z.union([
  z
    .object({ credit: z.number(), balance: unknownUnless(z.number()) })
    .transform(({ credit, balance }) => credit + Math.min(balance ?? 0, 0)),
  z.object({ balance: z.number() }).transform(({ balance }) => balance),
]);

const chargesPageSchema = z.object({
  results: pageRows(
    z.object({
      source: words(100),
      amount: z.number(),
      metadata: unknownUnless(z.object({ label: words(1_024) })),
    }),
  ),
  next_token: pageToken,
});

export function readCredit(transport: Transport): Promise<number> {
  return transport.call({ endpoint: "user", method: "GET", path: "/v0/users/current/" }, creditSchema);
}

/** Volumes and serverless endpoints are left out. */
export async function readCharges(transport: Transport, from: Date, to: Date): Promise<Charge[]> {
  // vast.ai dates a day's charges at its midnight, so a range that starts later would miss that day.
  const midnightMs = Math.floor(from.getTime() / DAY_MS) * DAY_MS;
  const day = { gte: midnightMs / SECOND_MS, lte: Math.floor(to.getTime() / SECOND_MS) };
  // The API's limit is 500, but vast.ai's own client never asks for more than 100.
  const query = { select_filters: { day }, limit: 100 };
  const call: Call = { endpoint: "charges", method: "GET", path: "/v0/charges/", query };
  const pages = await readAllPages(transport, call, chargesPageSchema, (page) => page.results.length);

  return pages
    .flatMap((page) => page.results)
    .flatMap(({ source, amount, metadata }) => {
      const vastId = /^instance-(\d{1,9})$/.exec(source ?? "")?.[1];
      return vastId ? [{ vastId: Number(vastId), label: metadata?.label ?? null, dollars: amount }] : [];
    });
}
