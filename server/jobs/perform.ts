import { executeCordon } from "@/server/actions/execute/cordon";
import { executeDestroy } from "@/server/actions/execute/destroy";
import { executePower } from "@/server/actions/execute/power";
import { executeRent } from "@/server/actions/execute/rent";
import { NotSent } from "@/server/actions/judge-again";
import type { Context } from "@/server/context";
import { after, SECOND_MS } from "@/server/core/clock";
import type { Driver } from "@/server/core/signals";
import { type Core, inPool } from "@/server/db/core";
import type { Action, ActionKind } from "@/server/db/types";

/** If the process that claimed an action dies, the action is due again after this long. */
const CLAIM_MS = 30 * SECOND_MS;

/** No action is scheduled further ahead than this, so a later due time means that the clock was set back. */
const MAX_WAIT_MS = 120 * SECOND_MS;

const LONG_AGO = new Date(0);
const BATCH = 500;

export interface DueAction {
  id: number;
  kind: ActionKind;
  dueAt: Date;
}

function isDue(now: Date) {
  return {
    status: "pending" as const,
    OR: [{ dueAt: { lte: now } }, { dueAt: { gt: after(now, MAX_WAIT_MS) } }],
  };
}

/** The actions whose outside call is still to be made, and when. */
export async function dueActions({ db, clock }: Pick<Core, "db" | "clock">): Promise<DueAction[]> {
  const now = clock.now();
  const rows = await db.action.findMany({
    where: { status: "pending" },
    select: { id: true, kind: true, dueAt: true },
    // Rentals sort last, so that a backlog of them cannot hide a destroy.
    orderBy: [{ kind: "desc" }, { id: "asc" }],
    take: BATCH,
  });
  return rows.map((row) => ({
    ...row,
    dueAt: row.dueAt && row.dueAt <= after(now, MAX_WAIT_MS) ? row.dueAt : LONG_AGO,
  }));
}

/** Makes one action's outside call. Safe to run twice, at once, or to kill half way. */
export async function performAction(ctx: Context, id: number, driver: Driver): Promise<void> {
  const now = ctx.clock.now();
  const [action] = await ctx.db.action.updateManyAndReturn({
    where: { id, ...isDue(now) },
    data: { dueAt: after(now, CLAIM_MS), attempts: { increment: 1 }, driver },
  });
  if (!action) return;
  ctx.log.info(
    { action: id, kind: action.kind, vastId: action.vastId, attempt: action.attempts },
    "performing an action",
  );
  try {
    await execute(inPool(ctx, action.pool), action);
  } catch (error) {
    if (!(error instanceof NotSent)) throw error;
  }
}

async function execute(ctx: Context, action: Action): Promise<void> {
  const instance = await ctx.db.instance.findUniqueOrThrow({ where: { id: action.instanceId ?? 0 } });
  if (action.kind === "rent") return executeRent(ctx, action, instance);
  if (action.kind === "drain" || action.kind === "undrain") return executeCordon(ctx, action, instance);
  if (instance.vastId === null)
    throw new Error(`Action ${action.id} names an instance that vast.ai has no id for.`);
  return (action.kind === "destroy" ? executeDestroy : executePower)(ctx, action, instance, instance.vastId);
}
