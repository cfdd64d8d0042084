import type { Catalog } from "./catalog";
import type { Query } from "./connection";

/** Curio creates a PoRep task this many epochs after the seed. */
const SEED_CONFIDENCE_EPOCHS = 3;

/** Deadlines are grouped by ten minutes, and those over a week away are left out, to keep a reading small. */
const DEADLINE_STEP_EPOCHS = 20;
const DEADLINE_HORIZON_EPOCHS = 7 * 2_880;

/** Unproved sectors that share a stage, a due epoch and a deadline. Epochs count from the present height. */
export interface SectorGroup {
  /** `task_gone` has used up its retries, and `at_market` is being proved by someone else. */
  stage:
    | "sdr"
    | "trees"
    | "precommit"
    | "wait_seed"
    | "encode"
    | "ready"
    | "has_task"
    | "at_market"
    | "task_gone";
  sectors: number;
  /** For `wait_seed`: when its task will appear. */
  dueInEpochs: number | null;
  /** For those that wait for a worker: how long the first of them has been provable. */
  waitedEpochs: number | null;
  deadlineInEpochs: number | null;
}

export async function readSealing(query: Query, catalog: Catalog, height: number): Promise<SectorGroup[]> {
  if (!catalog.has("sectors_sdr_pipeline")) return [];
  // Despite its name, `start_epoch` is the last epoch at which the sector can be committed.
  const commitBy = catalog.has("sectors_sdr_pipeline", "start_epoch") ? "p.start_epoch" : "NULL::bigint";
  return groupSectors(
    query,
    height,
    `SELECT CASE WHEN ${atMarket(catalog, "porep")} THEN 'at_market' WHEN t.id IS NOT NULL THEN 'has_task'
         WHEN task_id_porep IS NOT NULL THEN 'task_gone'
         WHEN seed_epoch + ${SEED_CONFIDENCE_EPOCHS} <= $1::bigint THEN 'ready'
         WHEN seed_epoch IS NOT NULL THEN 'wait_seed' WHEN after_tree_r THEN 'precommit'
         WHEN after_sdr THEN 'trees' ELSE 'sdr' END AS stage,
       CASE WHEN t.owner_id IS NULL THEN seed_epoch + ${SEED_CONFIDENCE_EPOCHS} END AS due,
       least(${commitBy}, ${dealStart(catalog, "sectors_sdr_initial_pieces")}) AS deadline
     FROM sectors_sdr_pipeline p LEFT JOIN harmony_task t ON t.id = task_id_porep
     WHERE NOT (after_porep OR failed)`,
  );
}

export async function readSnap(query: Query, catalog: Catalog, height: number): Promise<SectorGroup[]> {
  if (!catalog.has("sectors_snap_pipeline")) return [];
  return groupSectors(
    query,
    height,
    `SELECT CASE WHEN ${atMarket(catalog, "snap")} THEN 'at_market' WHEN t.id IS NOT NULL THEN 'has_task'
         WHEN task_id_prove IS NOT NULL THEN 'task_gone' WHEN after_encode THEN 'ready' ELSE 'encode' END AS stage,
       NULL::bigint AS due, ${dealStart(catalog, "sectors_snap_initial_pieces")} AS deadline
     FROM sectors_snap_pipeline p LEFT JOIN harmony_task t ON t.id = task_id_prove
     WHERE NOT after_prove ${catalog.has("sectors_snap_pipeline", "failed") ? "AND NOT failed" : ""}`,
  );
}

export interface ProofshareCounts {
  enabled: boolean;
  withTask: number;
  withoutTask: number;
  oldestWithoutTaskSeconds: number | null;
}

export async function readProofshare(
  query: Query,
  catalog: Catalog,
  now: Date,
): Promise<ProofshareCounts | null> {
  if (!catalog.has("proofshare_queue") || !catalog.has("proofshare_meta")) return null;
  const [counts] = await query<ProofshareCounts>(
    `SELECT (SELECT bool_or(enabled) FROM proofshare_meta) IS TRUE AS enabled,
       count(t.id)::int AS "withTask", count(*) FILTER (WHERE t.id IS NULL)::int AS "withoutTask",
       extract(epoch FROM $1::timestamptz - min(obtained_at) FILTER (WHERE t.id IS NULL))::float8
         AS "oldestWithoutTaskSeconds"
     FROM proofshare_queue LEFT JOIN harmony_task t ON t.id = compute_task_id WHERE NOT compute_done`,
    [now],
  );
  return counts ?? null;
}

/** Groups the rows of the query `sectors`, which gives `stage`, `due` and `deadline`. Missed deadlines are left out. */
function groupSectors(query: Query, height: number, sectors: string): Promise<SectorGroup[]> {
  return query(
    `SELECT stage, count(*)::int AS sectors,
       CASE WHEN stage = 'wait_seed' THEN due - $1::bigint END::float8 AS "dueInEpochs",
       CASE WHEN deadline - $1 BETWEEN 0 AND ${DEADLINE_HORIZON_EPOCHS}
         THEN (deadline - $1) / ${DEADLINE_STEP_EPOCHS} * ${DEADLINE_STEP_EPOCHS} END::float8 AS "deadlineInEpochs",
       max($1 - due) FILTER (WHERE stage IN ('ready', 'has_task'))::float8 AS "waitedEpochs"
     FROM (${sectors}) sector GROUP BY 1, 3, 4 ORDER BY 1, 3, 4`,
    [height],
  );
}

/** The SQL for the earliest start epoch among a sector's deals. */
function dealStart(catalog: Catalog, pieces: string): string {
  const columns = ["direct_start_epoch", "f05_deal_start_epoch"].filter((column) =>
    catalog.has(pieces, column),
  );
  if (columns.length === 0) return "NULL::bigint";
  return `(SELECT min(least(${columns.map((column) => `nullif(${column}, 0)`).join(", ")})) FROM ${pieces} i
    WHERE i.sp_id = p.sp_id AND i.sector_number = p.sector_number)`;
}

/** A proof bought from the market leaves a dangling task id, just as one whose retries ran out does. */
function atMarket(catalog: Catalog, requestType: "porep" | "snap"): string {
  const table = "proofshare_client_requests";
  if (!catalog.has(table)) return "false";
  return `EXISTS (SELECT FROM ${table} r WHERE r.sp_id = p.sp_id AND sector_num = p.sector_number AND NOT done
    ${catalog.has(table, "request_type") ? `AND request_type = '${requestType}'` : ""})`;
}
