import { plainText, truncate } from "@/server/core/text";
import { BEFORE_VERSIONS } from "@/server/workloads/curio/version";
import type { DemandReading, JobTypeCount, QueueWorker } from "../types";
import { EPOCH_SECONDS } from "./chain";
import type { ProofshareCounts, SectorGroup } from "./pipelines";
import { type MachineRow, PROOF_TYPES, type ProofType, type ResultCounts, type TaskCounts } from "./tasks";

/** A finished proof must still be sent and land on chain before its deadline. */
const SUBMIT_SECONDS = 30 * 60;

/** Listed by a node with `EnableRemoteProofs`. */
const BUYING_TASK = "PSPutVanilla";

/** The stages at which a prover is all that a sector still needs. */
const PROVABLE: SectorGroup["stage"][] = ["wait_seed", "ready", "has_task"];

/** One snapshot of Curio's tables. */
export interface CurioRows {
  tasks: TaskCounts[];
  machines: MachineRow[];
  results: ResultCounts[];
  sealing: SectorGroup[];
  snap: SectorGroup[];
  proofshare: ProofshareCounts | null;
}

export function toReading(rows: CurioRows): DemandReading {
  const queue = PROOF_TYPES.map((type) => countType(type, rows));
  const sectors = [...rows.sealing, ...rows.snap];
  const provable = sectors.filter(({ stage }) => PROVABLE.includes(stage));
  return {
    pending: sum(queue, (count) => count.pending),
    running: sum(queue, (count) => count.running ?? 0),
    oldestPendingSeconds: longest(queue.map((count) => count.oldestPendingSeconds)),
    completedLast15m: sum(rows.results, (result) => result.completedLast15m),
    completedLastHour: sum(rows.results, (result) => result.completedLastHour),
    workers: toWorkers(rows),
    queue,
    pipeline: [...byStage("sealing", rows.sealing), ...byStage("snap", rows.snap), ...proofshareStages(rows)],
    upcoming: byTime(rows.sealing, (group) => group.dueInEpochs, 0),
    deadlines: byTime(provable, (group) => group.deadlineInEpochs, SUBMIT_SECONDS),
    followsCapacity: rows.proofshare?.enabled ?? false,
    exhaustedJobs: sectorsAt("task_gone", sectors),
  };
}

/** A machine's id alone could name another machine after a restore of Curio's database. */
function workerId(machine: Pick<MachineRow, "id" | "address">): string {
  return `${machine.id}@${machine.address}`;
}

/** Curio creates no task while no capable node is up, so rows that are ready for one wait too. */
function countType(type: ProofType, rows: CurioRows): JobTypeCount {
  const tasks = rows.tasks.find((counts) => counts.type === type);
  const sectors = { PoRep: rows.sealing, UpdateProve: rows.snap, PSProve: [] }[type];
  const proofshare = type === "PSProve" ? rows.proofshare : null;
  const withoutTask = sectorsAt("ready", sectors) + (proofshare?.withoutTask ?? 0);
  const pending = (tasks?.unowned ?? 0) + (tasks?.stranded ?? 0) + withoutTask;
  const waits = [
    tasks?.oldestSeconds ?? null,
    proofshare?.oldestWithoutTaskSeconds ?? null,
    ...sectors.map(({ waitedEpochs }) => (waitedEpochs === null ? null : waitedEpochs * EPOCH_SECONDS)),
  ];
  return {
    type,
    pending,
    running: tasks?.running ?? 0,
    oldestPendingSeconds: pending > 0 ? longest(waits) : null,
    followsCapacity: type === "PSProve",
    completedLast15m: sum(rows.results, (result) => (result.type === type ? result.completedLast15m : 0)),
  };
}

function toWorkers({ machines, results }: CurioRows): QueueWorker[] {
  const unclaimed = new Map<string, ResultCounts[]>();
  for (const result of results)
    unclaimed.set(result.address, [...(unclaimed.get(result.address) ?? []), result]);

  const workers = machines.map((machine) => {
    // History records only addresses. If machines share one, the most recently heard from is credited with the work.
    const own = unclaimed.get(machine.address) ?? [];
    unclaimed.delete(machine.address);
    return {
      id: plainText(workerId(machine)),
      name: truncate(plainText(machine.name ?? "").trim(), 300) || null,
      alive: machine.alive,
      cordoned: machine.cordoned,
      jobTypes: typesTaken(machine, own),
      jobsHeld: machine.owned,
      completedLast15m: sum(own, (result) => result.completedLast15m),
      failedLast15m: sum(own, (result) => result.failedLast15m),
      // Curio sends heartbeats while it fetches its proof parameters, and takes no proof until it has them.
      mayBePreparing: machine.proofsOwned === 0 && own.length === 0,
      version: versionOf(machine),
    };
  });
  return workers.sort((a, b) => Number.parseInt(a.id, 10) - Number.parseInt(b.id, 10));
}

/** A node's details, its version among them, arrive just after its row. */
function versionOf({ version, taskList }: MachineRow): string | undefined {
  return taskList === null ? undefined : plainText(version ?? BEFORE_VERSIONS);
}

/**
 * A node that buys proofs lists PoRep and UpdateProve but may refuse both, so those count only once it has done one.
 */
function typesTaken({ taskList }: MachineRow, results: ResultCounts[]): ProofType[] {
  const listed = taskList?.split(",").map((task) => task.trim()) ?? [];
  const mayRefuse = (type: ProofType): boolean => type !== "PSProve" && listed.includes(BUYING_TASK);
  const hasProved = (type: ProofType): boolean =>
    results.some((result) => result.type === type && result.completedLastHour > 0);
  return PROOF_TYPES.filter((type) => listed.includes(type) && (!mayRefuse(type) || hasProved(type)));
}

const STAGE_ORDER: SectorGroup["stage"][] = [
  "sdr",
  "trees",
  "precommit",
  "encode",
  "wait_seed",
  "ready",
  "has_task",
  "at_market",
  "task_gone",
];

function byStage(pipeline: string, groups: SectorGroup[]): DemandReading["pipeline"] {
  return STAGE_ORDER.map((stage) => ({ pipeline, stage, jobs: sectorsAt(stage, groups) })).filter(
    ({ jobs }) => jobs > 0,
  );
}

function proofshareStages({ proofshare }: CurioRows): DemandReading["pipeline"] {
  return [
    { pipeline: "proofshare", stage: "ready", jobs: proofshare?.withoutTask ?? 0 },
    { pipeline: "proofshare", stage: "has_task", jobs: proofshare?.withTask ?? 0 },
  ].filter(({ jobs }) => jobs > 0);
}

function byTime(
  groups: SectorGroup[],
  epochsOf: (group: SectorGroup) => number | null,
  earlierBySeconds: number,
): DemandReading["upcoming"] {
  const jobsAt = new Map<number, number>();
  for (const group of groups) {
    const epochs = epochsOf(group);
    if (epochs === null) continue;
    const inSeconds = Math.max(0, epochs * EPOCH_SECONDS - earlierBySeconds);
    jobsAt.set(inSeconds, (jobsAt.get(inSeconds) ?? 0) + group.sectors);
  }
  return [...jobsAt]
    .map(([inSeconds, jobs]) => ({ inSeconds, jobs }))
    .sort((a, b) => a.inSeconds - b.inSeconds);
}

function sectorsAt(stage: SectorGroup["stage"], groups: SectorGroup[]): number {
  return sum(groups, (group) => (group.stage === stage ? group.sectors : 0));
}

function longest(seconds: (number | null)[]): number | null {
  const known = seconds.filter((value) => value !== null);
  return known.length > 0 ? Math.round(Math.max(0, ...known)) : null;
}

function sum<T>(items: T[], amountOf: (item: T) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0);
}
