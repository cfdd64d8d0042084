import type { Context } from "@/server/context";
import type { Actor } from "@/server/core/actor";
import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import type { Instance } from "@/server/db/types";
import { adoptInstance } from "@/server/instances/adopt";
import { moveTo } from "@/server/instances/lifecycle";
import { listingFact } from "@/server/instances/listing-status";
import { instanceByVastId, liveInstances } from "@/server/instances/lookup";
import { advanceRunnerIds } from "@/server/instances/runner-ids";
import { saveInstance } from "@/server/instances/save";
import { activeBans, banHost } from "@/server/market/bans";
import { readSettings } from "@/server/settings/read";
import { planTakeover, type TakeoverPlan } from "./plan";
import { type OldWorker, parseBadHosts, parseStatus, type SavedReply } from "./replies";

/** vast-manager's bans are permanent, but ours always expire, so imported bans last this long. */
const BAN_HOURS = 90 * 24;

const STAGES: Partial<Record<OldWorker["state"], Instance["state"]>> = {
  registered: "parameters",
  params_done: "benchmark",
  bench_done: "benchmark",
};

export interface SavedReplies {
  status?: SavedReply;
  badHosts?: SavedReply;
}

/** What `takeOver` would do. It changes nothing. */
export async function previewTakeover(core: Core, { status, badHosts }: SavedReplies): Promise<TakeoverPlan> {
  if (status === undefined && badHosts === undefined) {
    throw new Problem(
      400,
      "nothing_to_import",
      "Give vast-manager's /status reply, its /bad-host reply, or both.",
    );
  }
  const old = { workers: parseStatus(status ?? []), bans: parseBadHosts(badHosts ?? []) };
  if (old.workers.length > 0 && (await listingFact.read(core)).observedAtMs === null) {
    throw new Problem(
      409,
      "no_listing",
      "vast.ai's instance list has not been read yet. Run the checks first.",
    );
  }
  const plan = planTakeover(old, { instances: await liveInstances(core), bans: await activeBans(core) });
  if (plan.adoptions.length > 0 && !(await readSettings(core)).allow_tokenless_workers) {
    plan.notes.push(
      "These workers send no token, so their calls are refused until allow_tokenless_workers is on.",
    );
  }
  return plan;
}

/** Carries vast-manager's workers, runner ids and bans over, with no restart. Safe to repeat. */
export async function takeOver(ctx: Context, replies: SavedReplies, actor: Actor): Promise<TakeoverPlan> {
  const plan = await withFleetLock(ctx, async (tx) => {
    const planned = await previewTakeover(tx, replies);
    if (planned.lastRunnerId !== null) await advanceRunnerIds(tx, planned.lastRunnerId);
    for (const ban of planned.bans) await banHost(tx, { ...ban, actor, hours: BAN_HOURS });
    // Save the old uuids before adopting, so that a worker that calls straight away is recognised.
    for (const { worker, instance } of planned.adoptions) {
      await saveInstance(tx, instance, { ...instance, ...identityOf(worker, instance) });
    }
    return planned;
  });

  for (const { worker, instance } of plan.adoptions) {
    try {
      const { sshKeyError } = await adoptInstance(ctx, instance.vastId, actor);
      if (!instance.managed) await resumeStartup(ctx, instance.vastId, worker);
      if (sshKeyError) plan.notes.push(`${worker.label} is adopted, but without our SSH key: ${sshKeyError}`);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      plan.notes.push(`${worker.label} was not adopted: ${error.message}`);
    }
  }
  return plan;
}

function identityOf(worker: OldWorker, instance: Instance): Partial<Instance> {
  return {
    workerUuid: worker.uuid,
    runnerId: worker.runner_id,
    minJobsPerHour: instance.minJobsPerHour ?? worker.min_rate ?? null,
    benchmarkJobsPerHour: instance.benchmarkJobsPerHour ?? worker.bench_rate ?? null,
  };
}

/**
 * Puts an adopted worker that is still starting back in its start-up stage. vast.ai already calls it
 * `running`, so it would otherwise look like a ready worker that has died.
 */
async function resumeStartup(core: Core, vastId: number, worker: OldWorker): Promise<void> {
  const stage = STAGES[worker.state];
  if (!stage) return;
  await withFleetLock(core, async (tx) => {
    const instance = await instanceByVastId(tx, vastId);
    if (instance.state !== "running" || instance.workerAlive) return;
    await saveInstance(tx, instance, {
      ...moveTo(instance, stage, tx.clock.now()),
      readyAt: null,
      firstReadyAt: null,
    });
  });
}
