import type { Context } from "@/server/context";
import type { Actor } from "@/server/core/actor";
import { Problem } from "@/server/core/errors";
import { plainText } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import { revokeLease } from "@/server/db/lease";
import { transaction } from "@/server/db/transaction";
import { requireModel } from "@/server/llm/ask";
import { raiseTrigger } from "@/server/triggers/raise";
import { AGENT_LEASE } from "./lease";
import { retryNow } from "./retry";
import { cancelRunning } from "./run-record";
import { triggersInHand, WAITING_MESSAGE } from "./triggers";

const MAX_WAITING_MESSAGES = 500;

/** Handles the "Trigger run now" button. Several presses before the run starts lead to one run. */
export async function pressButton(ctx: Context): Promise<number> {
  requireModel(ctx);
  await retryNow(ctx);
  return raiseTrigger(ctx, { kind: "button", key: "button", detail: "The operator asked for a run." });
}

export async function sendMessage(ctx: Context, text: string, author: Actor = "operator"): Promise<number> {
  const detail = plainText(text).trim();
  if (!detail) throw new Problem(400, "invalid_input", "text: a message needs some text.");
  requireModel(ctx);
  const waiting = await ctx.db.trigger.count({ where: WAITING_MESSAGE });
  if (waiting >= MAX_WAITING_MESSAGES) {
    throw new Problem(429, "inbox_full", `${waiting} messages are already waiting for the agent.`);
  }
  return raiseTrigger(ctx, { kind: "message", detail, author });
}

/** Takes back a wake or a message that no run has taken yet. */
export function cancelTrigger(core: Core, id: number): Promise<void> {
  return transaction(core, async (tx) => {
    // Delete before checking: if a run is taking this row right now, the delete waits for it to commit.
    const { count } = await tx.db.trigger.deleteMany({
      where: { id, runId: null, kind: { in: ["wake", "message"] } },
    });
    if (count === 0) throw new Problem(404, "not_pending", "It has already been handled or cancelled.");
    if ((await triggersInHand(tx))?.includes(id)) {
      throw new Problem(
        409,
        "already_taken",
        "A run is handling it now. To stop that run from acting, pause.",
      );
    }
    tx.signals.changed();
  });
}

/** Takes back an author's waiting messages and the wakes that they led to, and cancels a run that has one. */
export function takeBackAll(core: Core, author: Actor): Promise<void> {
  return transaction(core, async (tx) => {
    // Lock the lease first, as a run does, so that none can take or finish a message meanwhile.
    await tx.db.$queryRaw`SELECT 1 FROM "Lease" WHERE name = ${AGENT_LEASE} FOR UPDATE`;
    const theirs = { author, runId: null };
    const inHand = (await triggersInHand(tx)) ?? [];
    if ((await tx.db.trigger.count({ where: { ...theirs, id: { in: inHand } } })) > 0) {
      await revokeLease(tx, AGENT_LEASE);
      await cancelRunning(tx, `The token of ${author} was revoked.`, { kept: true });
    }
    await tx.db.trigger.deleteMany({ where: theirs });
    tx.signals.changed();
  });
}
