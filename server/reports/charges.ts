import { z } from "zod";
import type { Context } from "@/server/context";
import { Problem } from "@/server/core/errors";
import { isOurLabel } from "@/server/instances/identity";
import { type Charge, ProviderError } from "@/server/providers/types";
import { spendIn } from "./costs";
import { inView } from "./scope";
import { timeSchema } from "./wire";

const DIFFERENCES_SHOWN = 5;
const CENT = 0.01;

const comparisonSchema = z.object({
  recorded_dollars: z.number().describe("Our own books"),
  charged_dollars: z.number().describe("What vast.ai charged"),
  difference_dollars: z.number().describe("Positive when vast.ai charged more"),
});

export const chargesSchema = comparisonSchema.extend({
  read_at: timeSchema,
  other_dollars: z
    .number()
    .describe("Charges for instances that were not ours, or not this pool's, at the time"),
  differences: z
    .array(comparisonSchema.extend({ vast_id: z.number() }))
    .describe("The largest, of a cent or more"),
});

export type ChargesReport = z.infer<typeof chargesSchema>;
type Comparison = z.infer<typeof comparisonSchema>;

interface Booked {
  vastId: number;
  dollars: number;
  /** For an instance that we did not rent: the first day in our books. */
  adoptedOn: string | null;
}

/** Sets a month of our books against vast.ai's own charges, which it fetches. */
export async function chargesReport(ctx: Context, month: string): Promise<ChargesReport> {
  const charges = await chargesIn(ctx, month);
  const booked = await ctx.db.$queryRaw<Booked[]>`
    SELECT "vastId", coalesce(dollars, 0) AS dollars,
      CASE WHEN "rentedBy" IS NULL THEN (SELECT min(day) FROM "Spend" WHERE "instanceId" = i.id) END AS "adoptedOn"
    FROM "Instance" i LEFT JOIN (
      SELECT "instanceId", sum(working + idle + starting + stopped + downloads) AS dollars
      FROM ${spendIn(ctx, month)} GROUP BY 1) s ON s."instanceId" = i.id
    WHERE managed AND ${inView(ctx)} AND "vastId" IS NOT NULL
      AND (dollars IS NOT NULL OR "vastId" = ANY(${[...new Set(charges.map(({ vastId }) => vastId))]}::int[]))`;
  const books = new Map(booked.map((row) => [row.vastId, row]));
  const notYetOurs = await chargedBeforeAdoption(ctx, month, booked);

  const charged = new Map(booked.map(({ vastId }) => [vastId, 0]));
  let otherDollars = 0;
  for (const { vastId, label, dollars } of charges) {
    // An instance with our label counts even if we have no record of it, since that is the worst mismatch.
    // Its pool is unknown, so it counts only for the whole fleet.
    const hasOurLabel = isOurLabel(ctx.installation, label);
    const isOurs = books.has(vastId) || (hasOurLabel && ctx.pool === undefined);
    const others = !isOurs ? dollars : hasOurLabel ? 0 : (notYetOurs.get(vastId) ?? 0);
    if (isOurs) charged.set(vastId, (charged.get(vastId) ?? 0) + dollars - others);
    otherDollars += others;
  }

  const machines = [...charged].map(([id, dollars]) => ({
    vast_id: id,
    ...compare(books.get(id)?.dollars ?? 0, dollars),
  }));
  const sum = (key: keyof Comparison): number => machines.reduce((total, machine) => total + machine[key], 0);
  return {
    ...compare(sum("recorded_dollars"), sum("charged_dollars")),
    read_at: ctx.clock.now().toISOString(),
    other_dollars: otherDollars,
    differences: machines
      .filter((machine) => Math.abs(machine.difference_dollars) >= CENT)
      .sort((a, b) => Math.abs(b.difference_dollars) - Math.abs(a.difference_dollars))
      .slice(0, DIFFERENCES_SHOWN),
  };
}

/**
 * Returns what each instance was charged before we adopted it, by vast.ai id. vast.ai gives only totals, so
 * this takes a request for each day of adoption.
 */
async function chargedBeforeAdoption(
  ctx: Context,
  month: string,
  booked: Booked[],
): Promise<Map<number, number>> {
  const days = new Set(booked.flatMap(({ adoptedOn }) => adoptedOn ?? []));
  const adoptions = new Map(booked.map(({ vastId, adoptedOn }) => [vastId, adoptedOn]));
  const before = new Map<number, number>();
  for (const day of [...days].filter((each) => each > `${month}-01`)) {
    for (const { vastId, dollars } of await chargesIn(ctx, month, new Date(day))) {
      if (adoptions.get(vastId) === day) before.set(vastId, dollars);
    }
  }
  return before;
}

async function chargesIn(ctx: Context, month: string, before?: Date): Promise<Charge[]> {
  const from = new Date(`${month}-01`);
  const monthEndMs = Date.UTC(from.getUTCFullYear(), from.getUTCMonth() + 1);
  const to = new Date(Math.min(monthEndMs, before?.getTime() ?? monthEndMs) - 1);
  try {
    return await ctx.provider.charges(from, to);
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    throw new Problem(502, "charges_unavailable", `vast.ai's charges could not be read. ${error.message}`);
  }
}

function compare(recorded: number, charged: number): Comparison {
  return { recorded_dollars: recorded, charged_dollars: charged, difference_dollars: charged - recorded };
}
