import { raiseAlert } from "@/server/alerts/raise";
import type { Driver } from "@/server/core/signals";
import { truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import type { Prisma } from "@/server/db/types";
import type { Message } from "@/server/llm/types";
import type { Deeds } from "@/server/tools/tool";
import { isForOperator } from "@/server/triggers/for-operator";
import { type EarlierTries, readEarlierTries } from "./earlier-tries";
import type { Failure } from "./failure";
import { pulseFact } from "./health";
import { snapshotFact } from "./memory";
import type { Observation } from "./observation";
import {
  idsOf,
  isMessage,
  isOrder,
  keepsFailing,
  markHandled,
  type RunTrigger,
  withoutMessageLines,
} from "./triggers";
import { type Claim, NO_DEEDS, saysAnything, settleVerdict } from "./verdict";

/** A run in progress. */
export interface Run {
  id: number;
  startedAt: Date;
  observation: string;
  triggers: RunTrigger[];
  messages: Message[];
  tokens: number;
  deeds: Deeds;
  earlier: EarlierTries;
  /** The operator is waiting for it, so the daily limit on tokens does not apply. */
  beyondDailyLimit: boolean;
}

export type Ending = { claim: Claim | null; failure?: never } | { claim?: never; failure: Failure };

/** These failures do not pass by themselves, so the operator is told at the first one. */
const NEEDS_OPERATOR: Failure["code"][] = ["key_refused", "no_credit", "truncated", "daily_limit"];

export async function startRun(
  tx: Core,
  driver: Driver,
  triggers: RunTrigger[],
  { text: observation }: Observation,
): Promise<Run> {
  const startedAt = tx.clock.now();
  const { id } = await tx.db.agentRun.create({
    data: { status: "running", driver, triggers: asJson(triggers), observation, messages: [], startedAt },
    select: { id: true },
  });
  return {
    id,
    startedAt,
    observation,
    triggers,
    messages: [],
    tokens: 0,
    deeds: { ...NO_DEEDS },
    earlier: await readEarlierTries(tx, triggers),
    beyondDailyLimit: isForOperator(triggers) && !(await keepsFailing(tx, triggers)),
  };
}

export async function saveProgress(tx: Core, run: Run): Promise<void> {
  const action = run.deeds.sentAlert || run.deeds.keptMemory || undefined;
  await update(tx, run, { messages: asJson(run.messages), tokens: run.tokens, action });
}

/** Ends a run that had nothing to decide, without calling the model. */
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
  const verdict = settleVerdict(claim, {
    ledger: ledger.map((action) => action.status),
    ...run.deeds,
    failed: failure !== undefined,
    answeredMessage: run.triggers.some(isMessage),
  });
  await update(tx, run, {
    ...verdict,
    status: failure ? "failed" : "done",
    inContext: verdict.kept,
    claimed: claim ? { ...claim } : undefined,
    error: failure?.message,
    messages: asJson(failure ? unanswered(run.messages) : run.messages),
    tokens: run.tokens,
    finishedAt: tx.clock.now(),
  });
  await settle(tx, run, observation, failure);
  if (!failure && !verdict.action) await alertIfIgnored(tx, run);
}

/** A model that met a message with only its verdict would do so again, so the operator is told instead. */
async function alertIfIgnored(tx: Core, { triggers, messages, deeds }: Run): Promise<void> {
  const message = triggers.find(isMessage);
  const replied = messages.some(({ role, content }) => role === "assistant" && saysAnything(content));
  if (!message || replied || deeds.keptMemory) return;
  await raiseAlert(tx, {
    key: `message_ignored:${message.id}`,
    kind: "message_ignored",
    severity: "warning",
    title: "The agent ignored a message",
    detail: `The model read "${truncate(message.detail, 200)}", and neither replied nor acted. Send it again, or do it yourself.`,
  });
}

/**
 * Takes the operator's messages out of the opening of a run that did not answer them. Left in the context,
 * one could make every later request fail, or be obeyed after it has been taken back.
 */
function unanswered(messages: Message[]): Message[] {
  return messages.map((message, index) =>
    index === 0 ? { ...message, content: withoutMessageLines(message.content) } : message,
  );
}

/** Marks the run's triggers as handled, and leaves what the next run and the watchdog need to know. */
async function settle(
  tx: Core,
  run: Run,
  observation: Observation,
  failure: Failure | undefined,
): Promise<void> {
  const handled = run.triggers.filter((trigger) => !(failure && isMessage(trigger)));
  await markHandled(tx, handled, run.id);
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

/** Cancels any run still marked as running. Its triggers stay unhandled, so the next run takes them. */
export async function cancelRunning(tx: Core, why: string, { kept }: { kept: boolean }): Promise<void> {
  for (const run of await tx.db.agentRun.findMany({ where: { status: "running" } })) {
    const requests = await tx.db.action.count({ where: { runId: run.id, status: { not: "refused" } } });
    const action = requests > 0 || run.action === true;
    await update(tx, run, {
      status: "cancelled",
      error: why,
      action,
      messages: asJson(unanswered(run.messages as unknown as Message[])),
      kept,
      inContext: kept,
      finishedAt: tx.clock.now(),
    });
    // A retry may not repeat these requests or wakes, and that must not bind any other message.
    const wakes = await tx.db.trigger.count({ where: { kind: "wake", raisedAt: { gte: run.startedAt } } });
    if (requests + wakes === 0) continue;
    const ids = idsOf((run.triggers as unknown as RunTrigger[]).filter(isOrder));
    await tx.db.trigger.updateMany({ where: { id: { in: ids } }, data: { alone: true } });
  }
}

async function update(tx: Core, { id }: { id: number }, data: Prisma.AgentRunUpdateInput): Promise<void> {
  await tx.db.agentRun.updateMany({ where: { id }, data });
}

function asJson(value: Message[] | RunTrigger[]): Prisma.InputJsonValue {
  return value as unknown as Prisma.InputJsonValue;
}
