import type { Context } from "@/server/context";
import type { Actor } from "@/server/core/actor";
import { after, MINUTE_MS } from "@/server/core/clock";
import { Problem } from "@/server/core/errors";
import type { Driver } from "@/server/core/signals";
import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import type { Diagnosis } from "@/server/db/types";
import { nameOf } from "@/server/instances/lookup";
import { examine } from "./examine";
import { record } from "./record";

/** Longer than all of a diagnosis's time limits together. After this, its process is assumed to have died. */
const ABANDONED_AFTER_MS = 3 * MINUTE_MS;

/** Queues diagnoses for the planner. An instance that already has one waiting or running gets no second. */
export async function requestDiagnoses(
  core: Core,
  requests: readonly { instanceId: number; reason: string; suspicion?: string }[],
): Promise<void> {
  if (requests.length === 0) return;
  await withFleetLock(core, async (tx) => {
    const wanted = new Map(requests.map((request) => [request.instanceId, request]));
    const pending = await tx.db.diagnosis.findMany({
      where: { finishedAt: null },
      select: { instanceId: true },
    });
    for (const { instanceId } of pending) wanted.delete(instanceId);
    if (wanted.size === 0) return;

    const asked = { requestedBy: "planner", requestedAt: tx.clock.now() };
    const data = [...wanted.values()].map((request) => ({ ...request, ...asked }));
    await tx.db.diagnosis.createMany({ data });
    tx.signals.nudge("diagnosis");
    tx.signals.changed();
  });
}

/** Diagnoses the instance while the caller waits. */
export async function diagnoseNow(ctx: Context, instanceId: number, actor: Actor): Promise<Diagnosis> {
  const instance = await ctx.db.instance.findUniqueOrThrow({ where: { id: instanceId } });
  if (instance.state === "gone") {
    throw new Problem(409, "instance_gone", `There is nothing left of ${nameOf(instance)} to diagnose.`);
  }
  const now = ctx.clock.now();
  const request = await ctx.db.diagnosis.create({
    data: { instanceId, requestedBy: actor, reason: "On request.", requestedAt: now, startedAt: now },
  });
  ctx.signals.changed();
  const finished = await complete(ctx, request);
  if (!finished) throw new Problem(503, "shutting_down", "Fleetwarden is shutting down. Ask again shortly.");
  return finished;
}

export async function dueDiagnoses(core: Core): Promise<{ id: number; dueAt: Date }[]> {
  const pending = await core.db.diagnosis.findMany({
    where: { finishedAt: null },
    select: { id: true, requestedAt: true, startedAt: true },
    orderBy: { id: "asc" },
  });
  return pending.map(({ id, requestedAt, startedAt }) => ({
    id,
    dueAt: startedAt ? after(startedAt, ABANDONED_AFTER_MS) : requestedAt,
  }));
}

/** Runs a queued diagnosis. Of several callers at once, one claims the request and the others return. */
export async function runDiagnosis(ctx: Context, id: number, driver: Driver): Promise<void> {
  const now = ctx.clock.now();
  const unclaimed = [{ startedAt: null }, { startedAt: { lte: after(now, -ABANDONED_AFTER_MS) } }];
  const [request] = await ctx.db.diagnosis.updateManyAndReturn({
    where: { id, finishedAt: null, OR: unclaimed },
    data: { startedAt: now, driver },
  });
  if (request) await complete(ctx, request);
}

/** Examines and records. If a shutdown interrupts it, the request is left for the next process and null is returned. */
async function complete(ctx: Context, request: Diagnosis): Promise<Diagnosis | null> {
  const examination = await examine(ctx, request);
  if (!ctx.shutdown.aborted) return record(ctx, request, examination);
  await ctx.db.diagnosis.updateMany({
    where: { id: request.id, finishedAt: null },
    data: { startedAt: null },
  });
  return null;
}
