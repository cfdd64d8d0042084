import { z } from "zod";
import { type AlertInput, syncAlerts } from "@/server/alerts/raise";
import type { Context } from "@/server/context";
import { MINUTE_MS, msSince, SECOND_MS } from "@/server/core/clock";
import { counted, duration } from "@/server/core/format";
import { truncate } from "@/server/core/text";
import { defineFact } from "@/server/db/facts";
import { transaction } from "@/server/db/transaction";
import type { LlmClient } from "@/server/llm/client";
import type { Settings } from "@/server/settings/schema";
import { FAILURES_BEFORE_ALERT, WAITING_MESSAGE } from "./triggers";

const FAILURES_BEFORE_FALLBACK = 2;
const INTERVALS_BEFORE_SILENT = 3;

const pulseSchema = z.object({
  /** When a run last finished, however it ended. */
  finishedAtMs: z.number().nullable(),
  /** How many runs in a row have failed, not counting skipped ones. */
  failures: z.number(),
  error: z.string().nullable(),
  /** The failure will not pass by itself, as with a refused key. */
  needsOperator: z.boolean(),
});

export type Pulse = z.infer<typeof pulseSchema>;

/** Written as each run finishes, so that reconcile learns how the agent is from one row. */
export const pulseFact = defineFact("agent_pulse", pulseSchema, {
  finishedAtMs: null,
  failures: 0,
  error: null,
  needsOperator: false,
});

export interface AgentHealth {
  state: "off" | "ok" | "failing" | "silent";
  /** Null when all is well. */
  message: string | null;
}

/** When this process began to watch the agent. Silence counts from then, so a restart raises no alarm. */
const watchedSince = new WeakMap<LlmClient, Date>();

export async function agentHealth(
  ctx: Context,
  settings: Pick<Settings, "agent_interval_seconds">,
): Promise<AgentHealth> {
  if (!ctx.llm) {
    return { state: "off", message: "No model is configured. Set OPENAI_MODEL to turn the agent on." };
  }
  const now = ctx.clock.now();
  const since = watchedSince.get(ctx.llm) ?? now;
  watchedSince.set(ctx.llm, since);

  const pulse = await pulseFact.read(ctx);
  const silentMs = msSince(new Date(Math.max(since.getTime(), pulse.finishedAtMs ?? 0)), now);
  if (silentMs > INTERVALS_BEFORE_SILENT * settings.agent_interval_seconds * SECOND_MS) {
    return { state: "silent", message: `No run has finished for ${duration(silentMs / MINUTE_MS)}.` };
  }
  if (pulse.failures >= FAILURES_BEFORE_FALLBACK || pulse.needsOperator) {
    return { state: "failing", message: pulse.error };
  }
  return { state: "ok", message: null };
}

/** True when the agent rents and releases. False when the planner does, by choice or as the fallback. */
export async function agentIsScaling(
  ctx: Context,
  settings: Pick<Settings, "agent_interval_seconds" | "scaling">,
): Promise<boolean> {
  if (settings.scaling !== "agent") return false;
  const { state } = await agentHealth(ctx, settings);
  // The operator may be told after one failure, but the planner steps in only after two.
  return state === "failing"
    ? (await pulseFact.read(ctx)).failures < FAILURES_BEFORE_FALLBACK
    : state === "ok";
}

const ALERTS = {
  failing: { kind: "model_down", title: "The agent's runs are failing" },
  silent: { kind: "agent_silent", title: "The agent has gone silent" },
} as const;

/** Alerts when the agent fails or goes silent. Reconcile calls it, as a stuck agent cannot report itself. */
export async function watchAgent(
  ctx: Context,
  settings: Pick<Settings, "agent_interval_seconds">,
): Promise<void> {
  const { state, message } = await agentHealth(ctx, settings);
  const standing = state === "failing" || state === "silent" ? [ALERTS[state]] : [];
  const unanswered = state === "off" ? [] : await unansweredAlerts(ctx);
  await transaction(ctx, async (tx) => {
    await syncAlerts(tx, "agent", [
      ...unanswered,
      ...standing.map(
        ({ kind, title }): AlertInput => ({
          key: kind,
          kind,
          title,
          severity: "warning",
          detail: `${message} The planner manages the fleet meanwhile.`,
          path: "/agent",
        }),
      ),
    ]);
    if (state === "off") {
      // With the agent off nobody reads these triggers, and they would be stale by the time it is turned on.
      await tx.db.trigger.deleteMany({
        where: { runId: null, kind: { in: ["event", "approval", "reset"] } },
      });
    }
  });
}

/** One alert covers all the messages that keep failing, so that an outage pages once. */
async function unansweredAlerts({ db }: Context): Promise<AlertInput[]> {
  const oldest = await db.trigger.findFirst({
    where: { ...WAITING_MESSAGE, failures: { gte: FAILURES_BEFORE_ALERT } },
    orderBy: { id: "asc" },
  });
  if (!oldest) return [];
  return [
    {
      key: "message_unanswered",
      kind: "message_unanswered",
      severity: "warning",
      title: "The agent has not answered a message",
      detail: `"${truncate(oldest.detail, 200)}" has failed ${counted(oldest.failures, "time")}, and will be tried again. If it cannot wait, do it yourself and take it back.`,
    },
  ];
}
