import { z } from "zod";
import { DAY_MS, SECOND_MS } from "@/server/core/clock";
import { listedFloor, trueFloor } from "../bids";
import { diskDollarsPerHour, type Host, offerIdsOf } from "../hosts";
import { contractHasEnded, createRental, powerOff } from "../lifecycle";
import type { WorldOptions } from "../options";
import type { WorldState } from "../state";
import { refuse, searchQuotaExceeded } from "./replies";

type Row = Record<string, unknown>;

const searchSchema = z
  .object({
    limit: z.number().int().positive().default(64),
    order: z.array(z.tuple([z.string(), z.enum(["asc", "desc"])])).default([["score", "desc"]]),
    allocated_storage: z.number().default(8),
    type: z.enum(["ondemand", "on-demand", "bid", "reserved"]).optional(),
  })
  .catchall(z.record(z.string(), z.unknown()));

const createSchema = z.object({
  image: z.string().min(1),
  label: z.string().max(256).nullable().default(null),
  disk: z.number().positive().default(8),
  env: z.record(z.string(), z.string()).default({}),
  onstart: z.string().max(4_048).default(""),
  price: z.number().min(0.001).max(32).nullish(),
  cancel_unavail: z.boolean().default(true),
});

const MAX_SEARCH_ROWS = 512;

/** Filters on these fields are ignored, because real searches also return offers that break their filters. */
const LEAKY_FIELDS = new Set(["rented", "cuda_max_good"]);

const COMPARISONS: Record<string, (actual: never, wanted: never) => boolean> = {
  eq: (actual, wanted) => actual === wanted,
  neq: (actual, wanted) => actual !== wanted,
  gt: (actual, wanted) => actual > wanted,
  gte: (actual, wanted) => actual >= wanted,
  lt: (actual, wanted) => actual < wanted,
  lte: (actual, wanted) => actual <= wanted,
  in: (actual, wanted: unknown[]) => wanted.includes(actual),
  notin: (actual, wanted: unknown[]) => !wanted.includes(actual),
};

export function search(state: WorldState, options: WorldOptions, body: unknown): Response {
  const query = searchSchema.safeParse(body);
  if (!query.success) return refuse(400, "invalid_args", z.prettifyError(query.error));
  const day = Math.floor(state.nowMs / DAY_MS);
  if (state.searchRows.day !== day) state.searchRows = { day, used: 0 };
  if (state.searchRows.used >= options.searchRowsPerDay) {
    return searchQuotaExceeded(Math.ceil(((day + 1) * DAY_MS - state.nowMs) / SECOND_MS));
  }

  const { limit, order, allocated_storage: diskGb, type, ...conditions } = query.data;
  const [sortField = "score", direction] = order[0] ?? [];
  const sign = direction === "asc" ? 1 : -1;
  const offers = hostsOnOffer(state, options)
    .filter((host) => host.diskGb >= diskGb)
    .flatMap((host) => offerIdsOf(host).map((id) => offerRow(id, host, diskGb, state, type === "bid")))
    .filter((row) => matches(row, conditions as Record<string, Row>))
    .sort((a, b) => sign * (Number(a[sortField]) - Number(b[sortField])))
    .slice(0, Math.min(limit, MAX_SEARCH_ROWS));
  state.searchRows.used += offers.length;
  return Response.json({ offers });
}

export function create(state: WorldState, options: WorldOptions, offerId: number, body: unknown): Response {
  const parsed = createSchema.safeParse(body);
  if (!parsed.success) return refuse(400, "invalid_args", `error 400/3471: ${z.prettifyError(parsed.error)}`);
  if (state.creditDollars <= 0) {
    return refuse(400, "insufficient_credit", "Your account lacks credit; see the billing page.");
  }
  const { disk, price, cancel_unavail, ...order } = parsed.data;
  const host = state.hosts.find((candidate) => offerIdsOf(candidate).includes(offerId));
  const available = host && host.defect !== "unrentable" && hostsOnOffer(state, options).includes(host);
  if (!host || (!available && cancel_unavail)) return noSuchAsk(offerId);

  const rental = createRental(state, options, host, {
    ...order,
    offerId,
    diskGb: disk,
    bid: price ?? undefined,
  });
  // A bid that is too low still makes an instance, which is stopped and bills for its disk.
  const runs = available && (price ?? Number.POSITIVE_INFINITY) > trueFloor(host);
  if (!runs) powerOff(state, rental);
  return Response.json({
    success: runs,
    new_contract: rental.id,
    instance_api_key: containerKey(rental.id),
  });
}

/** The key that vast.ai gives each instance, with which the instance can destroy itself. */
export function containerKey(vastId: number): string {
  return `container-key-of-${vastId}`;
}

function noSuchAsk(offerId: number): Response {
  if (offerId % 2 === 1) return refuse(410, "no_such_ask", "The offer is gone.");
  const msg = `error 404/3603: no_such_ask  Instance type by id ${offerId} is not available.`;
  return refuse(400, "invalid_args", msg, { ask_id: offerId });
}

function hostsOnOffer(state: WorldState, options: WorldOptions): Host[] {
  const noticedBeforeMs = state.nowMs - options.searchLagSeconds * SECOND_MS;
  const rented = new Set(
    state.rentals
      .filter((rental) => rental.phase !== "stopped" && rental.createdAtMs <= noticedBeforeMs)
      .map((rental) => rental.host),
  );
  return state.hosts.filter(
    (host) => !host.taken && !rented.has(host) && !contractHasEnded(host, state.nowMs),
  );
}

function matches(row: Row, conditions: Record<string, Row>): boolean {
  return Object.entries(conditions).every(([field, comparisons]) => {
    const actual = column(row, field);
    if (actual == null || LEAKY_FIELDS.has(field)) return true;
    return Object.entries(comparisons).every(([name, wanted]) =>
      COMPARISONS[name]?.(actual as never, wanted as never),
    );
  });
}

/** Some fields of a search are worked out from the row. */
function column(row: Row, field: string): unknown {
  if (field === "verified") return row.verification === "verified";
  if (field === "geolocation") return String(row.geolocation).slice(-2);
  return row[field];
}

function offerRow(id: number, host: Host, diskGb: number, state: WorldState, asBid: boolean): Row {
  const { nowMs } = state;
  const floor = listedFloor(state, host);
  // A search for bids shows the floor as the price, so the price on demand is missing from it.
  const price = asBid ? floor : host.dollarsPerHour;
  const endsAtMs = host.contractEndsAtMs ?? nowMs + 90 * DAY_MS;
  return {
    id,
    ask_contract_id: id,
    ...hardwareOf(host),
    gpu_ids: [host.id * 100],
    disk_space: host.diskGb,
    dph_base: price,
    dph_total: price + diskDollarsPerHour(host, diskGb),
    min_bid: floor,
    duration: (endsAtMs - nowMs) / SECOND_MS,
    score: host.reliability * 100,
    rentable: true,
    rented: false,
    external: null,
  };
}

/** The columns that offers and instances share. */
export function hardwareOf(host: Host): Row {
  return {
    machine_id: host.id,
    host_id: Math.floor(host.id / 4),
    gpu_name: host.gpuName,
    num_gpus: 1,
    gpu_ram: Math.round(host.gpuRamGb * 1_000),
    cpu_ram: host.ramGb * 1_000,
    cpu_cores: host.cpuCores,
    cpu_cores_effective: host.cpuCores,
    cuda_max_good: host.cudaVersion,
    geolocation: host.location,
    verification: host.verified ? "verified" : "unverified",
    reliability: host.reliability,
    reliability2: host.reliability,
    storage_cost: host.diskDollarsPerGbMonth,
    inet_down: host.downloadMbitPerSecond,
    inet_down_cost: host.downloadDollarsPerGb,
  };
}
