import type { Core } from "@/server/context";
import type { Driver } from "@/server/core/signals";
import type { Prisma, Trigger, TriggerKind } from "@/server/db/types";
import type { Message } from "@/server/llm/types";
import { pairCalls } from "@/server/llm/wire";
import type { Failure } from "./failure";
import { pulseFact } from "./health";
import { snapshotFact } from "./memory";
import type { Observation } from "./observe";
import { type Claim, judge } from "./verdict";

export interface RunTrigger {
  /** Null for the schedule, which is a time and not a row. */
  id: number | null;
  kind: TriggerKind;
  detail: string;
}

/** A run in flight. */
export interface Run {
  id: number;
  startedAt: Date;
  observation: string;
  triggers: RunTrigger[];
  messages: Message[];
  tokens: number;
  askedGate: boolean;
  actedOutsideLedger: boolean;
}

export type Ending = { claim: Claim | null; failure?: never } | { claim?: never; failure: Failure };

/** Failures that will still be there at the next run. */
const NEEDS_OPERATOR: Failure["code"][] = ["key_refused", "no_credit", "truncated", "daily_limit"];

export const SCHEDULE: RunTrigger = { id: null, kind: "schedule", detail: "The regular look at the fleet." };

/** A message that was put back after an outage goes with any run, so that a later one cannot overtake it. */
export function dueTriggers(core: Core): Promise<Trigger[]> {
  return core.db.trigger.findMany({
    where: { runId: null, OR: [{ dueAt: { lte: core.clock.now() } }, { kind: "message" }] },
    orderBy: { id: "asc" },
    take: 200,
  });
}

export async function startRun(
  tx: Core,
  driver: Driver,
  taken: RunTrigger[],
  { text: observation }: Observation,
): Promise<Run> {
  // From here on a repeat is a new row, for the next run. One that merged a moment ago brings its detail along.
  const rows = await tx.db.trigger.updateManyAndReturn({
    where: { id: { in: idsOf(taken) } },
    data: { openKey: null },
  });
  const triggers = taken.map(({ id, kind, detail }) => ({
    id,
    kind,
    detail: rows.find((row) => row.id === id)?.detail ?? detail,
  }));
  const startedAt = tx.clock.now();
  const { id } = await tx.db.agentRun.create({
    data: { status: "running", driver, triggers, observation, messages: [], startedAt },
    select: { id: true },
  });
  const progress = { messages: [], tokens: 0, askedGate: false, actedOutsideLedger: false };
  return { id, startedAt, observation, triggers, ...progress };
}

export async function saveProgress(tx: Core, run: Run): Promise<void> {
  await update(tx, run, { messages: asJson(run.messages), tokens: run.tokens });
}

/** Ends a run on the fast path. */
export async function skipRun(tx: Core, run: Run, observation: Observation): Promise<void> {
  await update(tx, run, {
    status: "skipped",
    action: false,
    stateChanged: false,
    finishedAt: tx.clock.now(),
  });
  await settle(tx, run, observation, undefined);
}

export async function finishRun(tx: Core, run: Run, observation: Observation, ending: Ending): Promise<void> {
  const { claim = null, failure } = ending;
  const ledger = await tx.db.action.findMany({ where: { runId: run.id }, select: { status: true } });
  const judgement = judge(claim, {
    ledger: ledger.map((action) => action.status),
    askedGate: run.askedGate,
    actedOutsideLedger: run.actedOutsideLedger,
    failed: failure !== undefined,
    answeredMessage: run.triggers.some((trigger) => trigger.kind === "message"),
  });
  const note: Message[] = failure
    ? [{ role: "user", content: `[Run ${run.id} ended early. ${failure.message}]` }]
    : [];
  await update(tx, run, {
    ...judgement,
    status: failure ? "failed" : "done",
    inContext: judgement.kept,
    claimed: claim ? { ...claim } : undefined,
    error: failure?.message,
    triggers: asJson(run.triggers),
    messages: asJson([...pairCalls(run.messages), ...note]),
    tokens: run.tokens,
    finishedAt: tx.clock.now(),
  });
  await settle(tx, run, observation, failure);
}

/** Marks the run's triggers as handled, and leaves what the next run and the watchdog need to know. */
async function settle(
  tx: Core,
  run: Run,
  observation: Observation,
  failure: Failure | undefined,
): Promise<void> {
  const ids = idsOf(run.triggers);
  if (ids.length > 0) await tx.db.trigger.updateMany({ where: { id: { in: ids } }, data: { runId: run.id } });
  await pulseFact.write(tx, {
    finishedAtMs: tx.clock.now().getTime(),
    failures: failure ? (await pulseFact.read(tx)).failures + 1 : 0,
    error: failure?.message ?? null,
    needsOperator: failure !== undefined && NEEDS_OPERATOR.includes(failure.code),
  });
  if (failure) return;

  const previous = await snapshotFact.read(tx);
  const atMs = run.startedAt.getTime();
  if (previous.edited && (previous.atMs ?? 0) > atMs) return;
  await snapshotFact.write(tx, {
    text: observation.fleet,
    troubles: observation.troubles,
    atMs,
    edited: false,
  });
}

/** Closes the run that a lost lease left open. Its triggers were never marked, so the next run takes them. */
export async function cancelRunning(tx: Core, why: string, { kept }: { kept: boolean }): Promise<void> {
  const open = await tx.db.agentRun.findMany({ where: { status: "running" }, select: { id: true } });
  for (const run of open) {
    const requests = await tx.db.action.count({ where: { runId: run.id, status: { not: "refused" } } });
    const ending = { error: why, action: requests > 0, finishedAt: tx.clock.now() };
    await update(tx, run, { ...ending, status: "cancelled", kept, inContext: kept });
  }
}

export function isForOperator({ triggers }: Run): boolean {
  return triggers.some(({ kind }) => kind === "message" || kind === "button");
}

export function idsOf(triggers: RunTrigger[]): number[] {
  return triggers.flatMap(({ id }) => id ?? []);
}

async function update(tx: Core, { id }: { id: number }, data: Prisma.AgentRunUpdateInput): Promise<void> {
  await tx.db.agentRun.updateMany({ where: { id }, data });
}

function asJson(value: Message[] | RunTrigger[]): Prisma.InputJsonValue {
  return value as unknown as Prisma.InputJsonValue;
}
