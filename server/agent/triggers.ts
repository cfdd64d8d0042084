import type { Core } from "@/server/db/core";
import type { Trigger, TriggerKind } from "@/server/db/types";
import { roomFor } from "@/server/llm/tokens";

export interface RunTrigger {
  /** Null for the scheduled trigger, which has no row in the database. */
  id: number | null;
  kind: TriggerKind;
  detail: string;
  /** Who wrote the message that it is, or that it follows from. */
  author?: string | null;
}

export const SCHEDULE: RunTrigger = { id: null, kind: "schedule", detail: "The regular look at the fleet." };

export const WAITING_MESSAGE = { kind: "message", runId: null } as const;

/** After this many failed tries at a message, the operator is told. */
export const FAILURES_BEFORE_ALERT = 3;

const LABELS: Record<TriggerKind, string> = {
  schedule: "Schedule",
  button: "Button",
  message: "Operator's message",
  wake: "Your wake",
  approval: "Approval",
  event: "Event",
  reset: "Reset",
};

const MESSAGE_LINES = new RegExp(`\\n- ${LABELS.message}: [^\\n]*(?:\\n  [^\\n]*)*`, "g");

/** Later lines are indented, so that no text inside a trigger can pass for a trigger of another kind. */
export function lineOf({ kind, detail }: RunTrigger): string {
  return `- ${LABELS[kind]}: ${detail.replaceAll("\n", "\n  ")}`;
}

export function withoutMessageLines(opening: string): string {
  return opening.replace(MESSAGE_LINES, "\n- A message, which this run did not answer.");
}

export function isMessage({ kind }: Pick<RunTrigger, "kind">): boolean {
  return kind === "message";
}

/** True for a message, and for a wake that a message led to. */
export function isOrder(trigger: RunTrigger): boolean {
  return isMessage(trigger) || Boolean(trigger.author);
}

/**
 * Takes the triggers for the next run: as many as fit, and at least one if any is due. They stay unhandled
 * until `markHandled`. `alone` says that the run is for one message or wake, and should be given nothing else.
 */
export async function takeTriggers(
  tx: Core,
  maxTokens: number,
): Promise<{ triggers: RunTrigger[]; alone: boolean }> {
  const now = tx.clock.now();
  const waiting = await tx.db.trigger.findMany({
    where: { runId: null, OR: [{ dueAt: { lte: now } }, { kind: "message" }] },
    orderBy: { id: "asc" },
  });
  const chosen = choose(waiting, now);
  if (chosen.length === 0) return { triggers: [], alone: false };

  // Triggers may use only half of their budget, so that a full inbox leaves the model room to work.
  let left = maxTokens / 2;
  const fitting = chosen.filter((trigger, index) => {
    if (left >= 0) left -= roomFor(lineOf(trigger));
    return index === 0 || left >= 0;
  });
  // Clearing `openKey` makes a repeat of a trigger a new row, for the next run. Use the returned rows,
  // because a trigger may have been updated or cancelled since it was read.
  const taken = await tx.db.trigger.updateManyAndReturn({
    where: { id: { in: idsOf(fitting) } },
    data: { openKey: null },
    select: { id: true, kind: true, detail: true, author: true },
  });
  return {
    triggers: taken.sort((a, b) => a.id - b.id),
    alone: taken.length > 0 && chosen.some(({ alone }) => alone),
  };
}

/** Chooses among the due triggers and the waiting messages, which are given oldest first. */
function choose(waiting: Trigger[], now: Date): Trigger[] {
  const due = waiting.filter(({ dueAt }) => dueAt <= now);
  const others = due.filter((trigger) => !isMessage(trigger) && !trigger.alone);
  // A message that is due takes along those that an outage has delayed, so that it does not overtake them.
  const inLine = waiting.filter((trigger) => isMessage(trigger) && !trigger.alone);
  const messages = inLine.some(({ dueAt }) => dueAt <= now) ? fromOneAuthor(inLine) : [];

  const [longestDue] = due.toSorted((a, b) => a.dueAt.getTime() - b.dueAt.getTime());
  if (longestDue?.alone && messages.length === 0) return [longestDue];
  return [...others, ...messages].sort((a, b) => a.id - b.id);
}

/** A run answers one person, so that the ledger can say whose message led to each action. */
function fromOneAuthor(messages: Trigger[]): Trigger[] {
  const end = messages.findIndex(({ author }) => author !== messages[0]?.author);
  return end < 0 ? messages : messages.slice(0, end);
}

/** The ids of the triggers that the run in flight has taken, or null between runs. */
export async function triggersInHand(core: Core): Promise<number[] | null> {
  const run = await core.db.agentRun.findFirst({ where: { status: "running" }, select: { triggers: true } });
  return run && idsOf(run.triggers as unknown as RunTrigger[]);
}

/** True for a message that fails while the model works. Without a limit, its tries could use tokens for ever. */
export async function keepsFailing(core: Core, triggers: RunTrigger[]): Promise<boolean> {
  const where = { id: { in: idsOf(triggers) }, alone: true, failures: { gte: FAILURES_BEFORE_ALERT } };
  return (await core.db.trigger.count({ where })) > 0;
}

export async function markHandled(tx: Core, triggers: RunTrigger[], runId: number): Promise<void> {
  const ids = idsOf(triggers);
  if (ids.length > 0) await tx.db.trigger.updateMany({ where: { id: { in: ids } }, data: { runId } });
}

export function idsOf(triggers: RunTrigger[]): number[] {
  return triggers.flatMap(({ id }) => id ?? []);
}
