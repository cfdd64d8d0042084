import { after, MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { TriggerKind } from "@/server/db/types";
import { roomFor } from "@/server/llm/tokens";
import type { Settings } from "@/server/settings/schema";
import { pulseFact } from "./health";

export interface RunTrigger {
  /** Null for the scheduled trigger, which has no row in the database. */
  id: number | null;
  kind: TriggerKind;
  detail: string;
}

export const SCHEDULE: RunTrigger = { id: null, kind: "schedule", detail: "The regular look at the fleet." };

const LABELS: Record<TriggerKind, string> = {
  schedule: "Schedule",
  button: "Button",
  message: "Operator's message",
  wake: "Your wake",
  approval: "Approval",
  event: "Event",
  reset: "Reset",
};

/** Later lines are indented, so that no text inside a trigger can pass for a trigger of another kind. */
export function lineOf({ kind, detail }: RunTrigger): string {
  return `- ${LABELS[kind]}: ${detail.replaceAll("\n", "\n  ")}`;
}

/** Takes the oldest due triggers that fit, and at least one. They stay unhandled until `markHandled`. */
export async function takeTriggers(tx: Core, maxTokens: number): Promise<RunTrigger[]> {
  // Messages are taken even before they are due, so one delayed by an outage is not overtaken by a newer one.
  const due = await tx.db.trigger.findMany({
    where: { runId: null, OR: [{ dueAt: { lte: tx.clock.now() } }, { kind: "message" }] },
    orderBy: { id: "asc" },
    take: 200,
  });
  if (due.length === 0) return [];

  // Triggers may use only half of their budget, so that a full inbox leaves the model room to work.
  let left = maxTokens / 2;
  const fitting = due.filter((trigger, index) => {
    if (left >= 0) left -= roomFor(lineOf(trigger));
    return index === 0 || left >= 0;
  });
  // Clearing `openKey` makes a repeat of a trigger a new row, for the next run. Use the returned rows,
  // because a trigger may have been updated or cancelled since it was read.
  const taken = await tx.db.trigger.updateManyAndReturn({
    where: { id: { in: idsOf(fitting) } },
    data: { openKey: null },
    select: { id: true, kind: true, detail: true },
  });
  return taken.sort((a, b) => a.id - b.id);
}

/** The ids of the triggers that the run in flight has taken, or null between runs. */
export async function triggersInHand(core: Core): Promise<number[] | null> {
  const run = await core.db.agentRun.findFirst({ where: { status: "running" }, select: { triggers: true } });
  return run && idsOf(run.triggers as unknown as RunTrigger[]);
}

export async function markHandled(tx: Core, triggers: RunTrigger[], runId: number): Promise<void> {
  const ids = idsOf(triggers);
  if (ids.length > 0) await tx.db.trigger.updateMany({ where: { id: { in: ids } }, data: { runId } });
}

/** Postpones the operator's messages after the model failed to see them, and returns the other triggers. */
export async function putMessagesBack(
  tx: Core,
  triggers: RunTrigger[],
  settings: Pick<Settings, "agent_interval_seconds">,
): Promise<RunTrigger[]> {
  const { failures } = await pulseFact.read(tx);
  const delayMs = Math.min(
    10 * SECOND_MS * 2 ** failures,
    settings.agent_interval_seconds * SECOND_MS,
    5 * MINUTE_MS,
  );
  await tx.db.trigger.updateMany({
    where: { id: { in: idsOf(triggers) }, kind: "message" },
    data: { dueAt: after(tx.clock.now(), delayMs) },
  });
  return triggers.filter(({ kind }) => kind !== "message");
}

function idsOf(triggers: RunTrigger[]): number[] {
  return triggers.flatMap(({ id }) => id ?? []);
}
