import type { Context, Core } from "@/server/context";
import { Problem } from "@/server/core/errors";
import { plainText } from "@/server/core/text";
import { requireModel } from "@/server/llm/ask";
import { raiseTrigger } from "@/server/triggers/raise";

const MAX_WAITING_MESSAGES = 500;

/** "Trigger run now". Presses that come before the run starts share it. */
export async function pressButton(ctx: Context): Promise<number> {
  requireModel(ctx);
  return raiseTrigger(ctx, { kind: "button", key: "button", detail: "The operator asked for a run." });
}

export async function sendMessage(ctx: Context, text: string): Promise<number> {
  const detail = plainText(text).trim();
  if (!detail) throw new Problem(400, "invalid_input", "text: a message needs some text.");
  requireModel(ctx);
  const waiting = await ctx.db.trigger.count({ where: { kind: "message", runId: null } });
  if (waiting >= MAX_WAITING_MESSAGES) {
    throw new Problem(429, "inbox_full", `${waiting} messages are already waiting for the agent.`);
  }
  return raiseTrigger(ctx, { kind: "message", detail });
}

/** Takes back a wake or a message that no run has handled yet. */
export async function cancelTrigger(core: Core, id: number): Promise<void> {
  const { count } = await core.db.trigger.deleteMany({ where: { id, runId: null } });
  if (count === 0) throw new Problem(404, "not_pending", "It has already been handled or cancelled.");
  core.signals.changed();
}
