import type { Catalog } from "./catalog";
import { CurioSchemaError, type Query } from "./connection";

/** The proofs that suit rented machines. WdPost and WinPost stay on the operator's own nodes. */
export const PROOF_TYPES = ["PoRep", "UpdateProve", "PSProve"] as const;
export type ProofType = (typeof PROOF_TYPES)[number];

/** A machine is alive until it misses three heartbeats. Curio itself frees its tasks only after ten minutes. */
const ALIVE = "last_contact > $1::timestamptz - interval '3 min'";

const MAX_MACHINES = 10_000;

export interface TaskCounts {
  type: ProofType;
  unowned: number;
  stranded: number;
  running: number;
  oldestSeconds: number | null;
}

export function readTasks(query: Query, now: Date): Promise<TaskCounts[]> {
  return query(
    `SELECT name AS type,
       count(*) FILTER (WHERE owner_id IS NULL)::int AS unowned,
       count(owner_id) FILTER (WHERE (${ALIVE}) IS NOT TRUE)::int AS stranded,
       count(*) FILTER (WHERE ${ALIVE})::int AS running,
       extract(epoch FROM $1 - min(posted_time) FILTER (WHERE (${ALIVE}) IS NOT TRUE))::float8 AS "oldestSeconds"
     FROM harmony_task t LEFT JOIN harmony_machines m ON m.id = owner_id
     WHERE name = ANY($2) GROUP BY 1`,
    [now, PROOF_TYPES],
  );
}

export interface MachineRow {
  id: number;
  address: string;
  name: string | null;
  /** Null for the moment between a machine's row and its details. */
  taskList: string | null;
  alive: boolean;
  cordoned: boolean;
  /** How many tasks of any kind it holds, including ones such as sending a message. */
  owned: number;
  proofsOwned: number;
  /** Null before v1.28.1. */
  version: string | null;
}

/** Reads Curio's machines, the most recently heard from first. */
export async function readMachines(query: Query, catalog: Catalog, now: Date): Promise<MachineRow[]> {
  const hasDetails = catalog.has("harmony_machine_details");
  const machines = await query<MachineRow>(
    `SELECT m.id, host_and_port AS address, ${ALIVE} AS alive,
       ${catalog.has("harmony_machine_details", "machine_name") ? "machine_name" : "NULL"} AS name,
       ${hasDetails ? "d.tasks" : "NULL"} AS "taskList",
       ${catalog.has("harmony_machines", "unschedulable") ? "unschedulable IS TRUE" : "false"} AS cordoned,
       ${catalog.has("harmony_machine_details", "version") ? "left(d.version, 60)" : "NULL"} AS version,
       coalesce(owned, 0) AS owned, coalesce(proofs, 0) AS "proofsOwned"
     FROM harmony_machines m
     ${hasDetails ? "LEFT JOIN harmony_machine_details d ON machine_id = m.id" : ""}
     LEFT JOIN (
       SELECT owner_id, count(*)::int AS owned, count(*) FILTER (WHERE name = ANY($2))::int AS proofs
       FROM harmony_task WHERE name NOT LIKE 'bg:%' GROUP BY 1
     ) t ON owner_id = m.id
     ORDER BY last_contact DESC, m.id DESC LIMIT ${MAX_MACHINES + 1}`,
    [now, PROOF_TYPES],
  );
  if (machines.length > MAX_MACHINES) throw new CurioSchemaError("it lists more than 10,000 machines");
  return machines;
}

export interface ResultCounts {
  address: string;
  type: ProofType;
  completedLast15m: number;
  failedLast15m: number;
  completedLastHour: number;
}

/** History has a row for each attempt and is never pruned, so it is only ever read by its indexed `work_end`. */
export function readResults(query: Query, now: Date): Promise<ResultCounts[]> {
  const recent = "work_end > $1::timestamptz - interval '15 min'";
  return query(
    `SELECT completed_by_host_and_port AS address, name AS type,
       count(*) FILTER (WHERE result AND ${recent})::int AS "completedLast15m",
       count(*) FILTER (WHERE NOT result AND err IS DISTINCT FROM 'preempted' AND ${recent})::int AS "failedLast15m",
       count(*) FILTER (WHERE result)::int AS "completedLastHour"
     FROM harmony_task_history
     WHERE work_end > $1::timestamptz - interval '60 min' AND name = ANY($2) GROUP BY 1, 2`,
    [now, PROOF_TYPES],
  );
}

/** Counts each task once, in the minute it was posted. Proofshare is left out, as its work follows capacity. */
export function readPastArrivals(
  query: Query,
  catalog: Catalog,
  from: Date,
  to: Date,
): Promise<{ at: Date; jobs: number }[]> {
  const posted = catalog.has("harmony_task_history", "posted") ? "posted" : "work_start";
  return query(
    `SELECT date_trunc('minute', posted)::timestamptz AS at, count(*)::int AS jobs
     FROM (
       SELECT min(posted) AS posted FROM (
         SELECT task_id, name, ${posted} AS posted FROM harmony_task_history WHERE work_end >= $1::timestamptz
         UNION ALL SELECT id, name, posted_time FROM harmony_task
       ) attempts WHERE name IN ('PoRep', 'UpdateProve') GROUP BY task_id
     ) tasks
     WHERE posted >= $1 AND posted < $2::timestamptz GROUP BY 1 ORDER BY 1`,
    [from, to],
  );
}
