import { z } from "zod";
import { DAY_MS, SECOND_MS } from "@/server/core/clock";
import type { Rental, WorldState } from "../state";
import { refuse } from "./replies";

const DAY_SECONDS = DAY_MS / SECOND_MS;
const MAX_PAGE_ROWS = 500;

const filtersSchema = z.object({ day: z.object({ gte: z.number(), lte: z.number() }) });

export function charges(state: WorldState, query: URLSearchParams, filters: unknown): Response {
  const range = filtersSchema.safeParse(filters).data?.day;
  if (!range) return refuse(400, "invalid_request", "select_filters must give a range of days");
  const rows = [...state.destroyed, ...state.rentals]
    .sort((a, b) => a.id - b.id)
    .flatMap(chargeRows)
    .filter((row) => row.end > range.gte && row.start <= range.lte);

  const from = Number(query.get("after_token") ?? 0);
  const to = from + Math.min(Number(query.get("limit") ?? 20), MAX_PAGE_ROWS);
  const results = rows.slice(from, to);
  const next_token = to < rows.length ? String(to) : null;
  return Response.json({ success: true, count: results.length, total: rows.length, next_token, results });
}

function chargeRows(rental: Rental): { start: number; end: number }[] {
  return Object.entries(rental.charges).map(([day, { gpu, disk, download }]) => ({
    type: "instance",
    source: `instance-${rental.id}`,
    start: Number(day) * DAY_SECONDS,
    end: (Number(day) + 1) * DAY_SECONDS,
    amount: gpu + disk + download,
    metadata: { label: rental.label },
    items: [
      { type: "gpu", amount: gpu },
      { type: "disk", amount: disk },
      { type: "bwd", amount: download },
    ],
  }));
}
