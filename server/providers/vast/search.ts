import { z } from "zod";
import { firstRows } from "@/server/core/bounded";
import { type Offer, ProviderError, REMOVED, type SearchQuery, type SearchResult } from "../types";
import { HOURS_PER_MONTH, id, MB_PER_GB, place, quantity, unknownUnless, words } from "./fields";
import { type Clause, parseOfferFilter } from "./filter";
import type { OfferRow } from "./filter-fields";
import { satisfies } from "./filter-match";
import type { Transport } from "./transport";

/**
 * vast.ai sorts by price and the planner ranks by cost per job, so more rows give it better offers. An account may
 * read 20,000 a day, and at this size a search every 10 minutes takes under half of them.
 */
export const SEARCH_ROWS = 64;

/** A server that ignores `limit` still sorts, so the best offers come first. */
const replySchema = z.object({ offers: firstRows(z.unknown(), 1_000) });

const offerSchema = z.object({
  id,
  machine_id: id,
  gpu_name: words(100).pipe(z.string()),
  num_gpus: z.int32().positive(),
  cpu_ram: z.number().positive(),
  cpu_cores: z.number().positive(),
  cpu_cores_effective: quantity,
  geolocation: place,
  dph_total: z.number().positive(),
  dph_base: quantity,
  min_bid: quantity,
  storage_cost: quantity,
  disk_space: quantity,
  inet_down_cost: quantity,
  inet_down: quantity,
  reliability2: unknownUnless(z.number().min(0).max(1)),
  reliability: unknownUnless(z.number().min(0).max(1)),
  duration: quantity,
});

export async function search(transport: Transport, query: SearchQuery): Promise<SearchResult> {
  const clauses = parseOfferFilter(query.filter);
  const found = await searchOnce(transport, query, clauses);
  if (query.survey || found.offers.length > 0 || Object.keys(found.removed).length > 0) return found;

  // An empty reply costs no quota and explains nothing, so spend one search on learning why.
  return searchOnce(transport, { ...query, survey: true }, clauses).catch((error: unknown) => {
    if (error instanceof ProviderError && error.code !== "search_quota_exceeded") return found;
    throw error;
  });
}

async function searchOnce(
  transport: Transport,
  query: SearchQuery,
  clauses: Clause[],
): Promise<SearchResult> {
  const body = searchBody(query, clauses);
  const reply = await transport.call(
    { endpoint: "search", method: "POST", path: "/v0/bundles/", body },
    replySchema,
  );

  const excluded = new Set(query.excludeHostIds);
  const offers = new Map<number, Offer>();
  const removed: Record<string, number> = {};
  for (const row of reply.offers) {
    const offer = admit(row, clauses, query.diskGb, excluded);
    if (typeof offer === "string") removed[offer] = (removed[offer] ?? 0) + 1;
    else offers.set(offer.id, offer);
  }
  return { offers: [...offers.values()], removed };
}

function searchBody({ survey, byFloor, diskGb, excludeHostIds }: SearchQuery, clauses: Clause[]): object {
  const conditions: Record<string, Record<string, unknown>> = {};
  for (const { field, operator, values, implied } of clauses) {
    if (survey && !implied) continue;
    const value = operator === "in" || operator === "notin" ? values : values[0];
    conditions[field] = { ...conditions[field], [operator]: value };
  }
  if (!survey && excludeHostIds.length > 0) {
    const filteredOut = (conditions.machine_id?.notin ?? []) as number[];
    conditions.machine_id = { ...conditions.machine_id, notin: [...filteredOut, ...excludeHostIds] };
  }
  // The cheapest offers of the whole market are all too small, so a survey samples the best instead.
  const order = survey ? [["score", "desc"]] : [[byFloor ? "min_bid" : "dph_total", "asc"]];
  // Only this type of search gives both prices. One for bids puts the floor in place of the price on demand.
  return { ...conditions, type: "on-demand", order, limit: SEARCH_ROWS, allocated_storage: diskGb };
}

/** The offer in a row, or the first reason to drop it. */
function admit(row: unknown, clauses: Clause[], diskGb: number, excluded: Set<number>): Offer | string {
  const { data } = offerSchema.safeParse(row);
  if (!data) return REMOVED.malformed;
  const failed = clauses.find((clause) => !satisfies(row as OfferRow, clause));
  if (failed) return failed.text;
  if (data.disk_space !== null && data.disk_space < diskGb) return REMOVED.disk;
  if (excluded.has(data.machine_id)) return REMOVED.excluded;
  return toOffer(data, diskGb);
}

function toOffer(row: z.infer<typeof offerSchema>, diskGb: number): Offer {
  const diskDollarsPerHour =
    row.storage_cost === null
      ? Math.max(0, row.dph_total - (row.dph_base ?? row.dph_total))
      : (row.storage_cost * diskGb) / HOURS_PER_MONTH;
  return {
    id: row.id,
    hostId: row.machine_id,
    gpuName: row.gpu_name,
    gpuCount: row.num_gpus,
    ramGb: row.cpu_ram / MB_PER_GB,
    cpuCores: row.cpu_cores_effective ?? row.cpu_cores,
    location: row.geolocation,
    dollarsPerHour: row.dph_total,
    diskDollarsPerHour,
    ...(row.min_bid ? { floorDollarsPerHour: row.min_bid } : {}),
    downloadDollarsPerGb: row.inet_down_cost ?? 0,
    downloadMbitPerSecond: row.inet_down,
    reliability: row.reliability2 ?? row.reliability,
    contractHoursLeft: row.duration === null ? null : row.duration / 3_600,
  };
}
