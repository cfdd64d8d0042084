import { z } from "zod";
import { DAY_MS, SECOND_MS } from "@/server/core/clock";
import type { Rental, WorldState } from "../state";

const DAY_SECONDS = DAY_MS / SECOND_MS;
const DEFAULT_PAGE_ROWS = 100;
const MAX_PAGE_ROWS = 500;

const rangeSchema = z.object({ gte: z.number(), lte: z.number() });
const filtersSchema = z.object({ day: rangeSchema });

export function charges(state: WorldState, query: URLSearchParams, filters: unknown): Response {
  const range = filtersSchema.safeParse(filters).data?.day;
  if (!range) return Response.json({ success: false, msg: "A range of days is required" }, { status: 400 });
  const rows = [...state.destroyed, ...state.rentals]
    .sort((a, b) => b.id - a.id)
    .flatMap((rental) => chargeRow(rental, range) ?? []);

  const from = Number(query.get("after_token") ?? 0);
  const to = from + Math.min(Number(query.get("limit") ?? DEFAULT_PAGE_ROWS), MAX_PAGE_ROWS);
  const results = rows.slice(from, to);
  const next_token = to < rows.length ? String(to) : null;
  return Response.json({ success: true, count: results.length, total: rows.length, next_token, results });
}

/** Sums a rental's charges over the days whose midnight is in the range. */
function chargeRow(rental: Rental, { gte, lte }: z.infer<typeof rangeSchema>): object | null {
  const days = Object.entries(rental.charges)
    .map(([day, items]) => ({ ...items, at: Number(day) * DAY_SECONDS }))
    .filter(({ at }) => at >= gte && at <= lte);
  if (days.length === 0) return null;

  const total = (amountOf: (day: (typeof days)[number]) => number): number =>
    Number(days.reduce((sum, day) => sum + amountOf(day), 0).toFixed(3));
  return {
    type: "instance",
    source: `instance-${rental.id}`,
    start: days[0]?.at,
    end: days.at(-1)?.at,
    amount: total(({ gpu, disk, download }) => gpu + disk + download),
    metadata: rental.label === null ? {} : { label: rental.label },
    items: [
      { type: "gpu", amount: total(({ gpu }) => gpu) },
      { type: "disk", amount: total(({ disk }) => disk) },
      { type: "bwd", amount: total(({ download }) => download) },
    ],
  };
}
