import { isDeepStrictEqual } from "node:util";
import type { Context } from "@/server/context";
import { isOperator } from "@/server/core/actor";
import { minutesSince } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { type Action, Prisma } from "@/server/db/types";
import { demandOf, shareOf } from "@/server/demand/pool-source";
import { readDemand } from "@/server/demand/status";
import { markGone } from "@/server/instances/lifecycle";
import { changeInstance } from "@/server/instances/save";
import { ownPool, readPools } from "@/server/settings/pools";
import { admitForInstance, mustDrainFirst } from "./admit";
import { blameHost } from "./blame-host";
import { type Case, isGrowth, type Objection } from "./case";
import { retryLater } from "./execute/retry";
import { judge } from "./guards/judge";
import { amend, argsOf, conclude } from "./ledger";
import { type LastLook, reopenForInstance, reopenRental } from "./reopen";
import type { InstanceRequest } from "./types";
import { unsentOf } from "./unsent";

/** How long a rental or a start waits out a temporary refusal, if nobody would ask for it again. */
const PATIENCE_MINUTES = 5;

const AT_WORK = { code: "holds_jobs", message: "It may hold jobs now, so it is drained first." };

/** Thrown to cancel an outside call before it is sent. The ledger already holds the reason. */
export class NotSent extends Error {}

/**
 * Runs the guards again just before an action is first sent, because things may have changed while it was queued.
 * Throws `NotSent` if the action must not be sent.
 */
export async function clearToSend(ctx: Context, claimed: Action): Promise<void> {
  const look = await takeLastLook(ctx, claimed);
  const cleared = await withFleetLock(ctx, async (tx) => {
    const action = await tx.db.action.findUnique({ where: { id: claimed.id, status: "pending" } });
    if (!action || !(await passesAgain(tx, action, look))) return false;
    if (action.unsent) await amend(tx, action.id, { unsent: Prisma.DbNull, sentAt: tx.clock.now() });
    return true;
  });
  if (!cleared) throw new NotSent();
}

/** Reads the queue afresh before an action that could lose jobs, because the tick's reading may be out of date. */
async function takeLastLook(ctx: Context, action: Action): Promise<LastLook | null> {
  const isForced = isOperator(action.actor) && argsOf<InstanceRequest>(action).force;
  const losesJobs = ["stop", "reboot", "destroy"].includes(action.kind);
  const source = demandOf(ctx);
  if (!source || !action.unsent || !losesJobs || isForced) return null;

  const pools = await readPools(ctx);
  const pool = ownPool(ctx, pools);
  const { settings } = pool;
  const stored = await readDemand(ctx, settings);
  const startedAt = ctx.clock.now();
  // The tick reports a failing source, so here a failure only means that there is no newer reading.
  const reading = await source.read(startedAt, settings, shareOf(ctx, pool, pools)).catch(() => null);
  if (!reading || (stored.stale && isDeepStrictEqual(reading, stored.reading))) return null;
  return { reading, startedAt, canCordon: source.cordon !== undefined };
}

async function passesAgain(tx: Core, action: Action, look: LastLook | null): Promise<boolean> {
  const unsent = unsentOf(action);
  if (!unsent) return true;
  const subject = await reopenForInstance(tx, action, unsent, look);
  const { id, state, emptyReadings, jobsHeld } = subject.target.instance;
  const objection = judge(subject);
  if (!objection && (action.kind === "drain" || !mustDrainFirst(subject))) {
    if (action.kind === "destroy") await blameHost(tx, subject);
    return true;
  }
  if (objection && (await postpone(tx, action, subject, objection))) return false;

  await changeInstance(tx, id, (current) =>
    current.state === "gone" ? current : { ...current, ...unsent.undo, emptyReadings, jobsHeld },
  );
  await callOff(tx, action, objection ?? AT_WORK);
  // The machine has taken work since the release was admitted, so admit it again, beginning with a drain.
  if (!objection && state !== "draining") await admitForInstance(tx, subject);
  return false;
}

/** Runs the guards again on an unsent rental, and returns false if it must not be sent now. */
export async function rentalPassesAgain(tx: Core, actionId: number): Promise<boolean> {
  const action = await tx.db.action.findUnique({ where: { id: actionId, status: "pending" } });
  if (!action) return false;
  const subject = await reopenRental(tx, action);
  const objection = judge(subject);
  if (!objection) return true;
  if (await postpone(tx, action, subject, objection)) return false;

  const { outcome } = await callOff(tx, action, objection);
  await changeInstance(tx, action.instanceId ?? 0, (current, now) => markGone(current, outcome ?? "", now));
  return false;
}

/** Retries a rental or a start after a temporary refusal, unless the planner will ask for it again anyway. */
async function postpone(tx: Core, action: Action, subject: Case, objection: Objection): Promise<boolean> {
  const passes = objection.to === "refuse" && objection.status === 503 && isGrowth(subject);
  const asksAgain = action.actor === "planner" && subject.mandate === null;
  const waitedMinutes = Math.abs(minutesSince(action.createdAt, tx.clock.now()));
  if (!passes || asksAgain || waitedMinutes >= PATIENCE_MINUTES) return false;
  await retryLater(tx, action, new Error(objection.message));
  return true;
}

async function callOff(tx: Core, { id }: Action, why: Pick<Objection, "code" | "message">): Promise<Action> {
  await amend(tx, id, { unsent: Prisma.DbNull, unhealthy: false });
  tx.signals.nudge("reconcile");
  return conclude(tx, id, "withdrawn", `It was called off before it was sent. ${why.message}`, why.code);
}
