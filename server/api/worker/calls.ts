import { Problem } from "@/server/core/errors";
import { type Core, inPool } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { failedBenchmark, isStarting } from "@/server/db/instance-state";
import type { Instance, InstanceState } from "@/server/db/types";
import { markReady, moveTo } from "@/server/instances/lifecycle";
import { saveInstance } from "@/server/instances/save";
import { readSettings } from "@/server/settings/read";
import { workloadNamed } from "@/server/workloads/all";
import { instanceByLabel, instanceByUuid, type Sender, uuidOf } from "./sender";

const STAGES: readonly InstanceState[] = ["unconfirmed", "loading", "parameters", "benchmark"];

export function register(
  core: Core,
  sender: Sender,
  label: string,
  minRate: number | null,
): Promise<Instance> {
  return withFleetLock(core, async (tx) => {
    const found = alive(await instanceByLabel(tx, sender, label));
    const asked = minRate ?? found.minJobsPerHour ?? 0;
    const minJobsPerHour = asked > 0 ? asked : await unnamedMinimum(inPool(tx, found.pool));
    const instance = await registered(tx, sender, found.workerUuid ? found : { ...found, minJobsPerHour });
    return save(tx, found, advance(instance, "parameters", tx.clock.now()));
  });
}

export function runnerOf(core: Core, sender: Sender, uuid: string): Promise<Instance> {
  return change(core, sender, uuid, (instance) => instance);
}

export function reportParameters(core: Core, sender: Sender, uuid: string): Promise<Instance> {
  return change(core, sender, uuid, (instance, now) => advance(instance, "benchmark", now));
}

/** Only records the rate. Reconcile later asks the gate to release a machine that is under its minimum. */
export async function reportBenchmark(
  core: Core,
  sender: Sender,
  uuid: string,
  rate: number,
): Promise<Instance> {
  const minimum = await unnamedMinimum(inPool(core, (await instanceByUuid(core, sender, uuid)).pool));
  return change(core, sender, uuid, (instance, now) => ({
    ...advance(instance, "benchmark", now),
    benchmarkJobsPerHour: rate,
    minJobsPerHour: instance.minJobsPerHour ?? minimum,
    // Only the first result counts as progress, or a looping script could postpone its deadline for ever.
    ...(instance.benchmarkJobsPerHour === null && isStarting(instance) ? { progressAt: now } : {}),
  }));
}

export function reportRunning(core: Core, sender: Sender, uuid: string): Promise<Instance> {
  return change(core, sender, uuid, (instance, now) => {
    if (failedBenchmark(instance)) throw killed();
    return markReady(alive(instance), now);
  });
}

/** Whether the worker should take no new job. */
export function shouldDrain(instance: Instance): boolean {
  const leaving = ["draining", "stopped", "destroying"].includes(instance.state);
  return leaving || instance.cordonedByUs || failedBenchmark(instance);
}

/** Returns the minimum rate for a worker that does not send its own. */
async function unnamedMinimum(core: Core): Promise<number | null> {
  const { workload, min_jobs_per_hour } = await readSettings(core);
  if (min_jobs_per_hour === 0) return null;
  return workloadNamed(workload).unnamedMinJobsPerHour ?? min_jobs_per_hour;
}

type Step = (instance: Instance, now: Date) => Instance;

function change(core: Core, sender: Sender, uuid: string, step: Step): Promise<Instance> {
  return withFleetLock(core, async (tx) => {
    const found = await instanceByUuid(tx, sender, uuid);
    return save(tx, found, step(await registered(tx, sender, found), tx.clock.now()));
  });
}

/** Stages only go forward, so a repeated or late call changes nothing. */
function advance(instance: Instance, stage: InstanceState, now: Date): Instance {
  const behind = isStarting(instance) && STAGES.indexOf(instance.state) < STAGES.indexOf(stage);
  return behind ? moveTo(instance, stage, now) : instance;
}

async function registered(tx: Core, sender: Sender, instance: Instance): Promise<Instance> {
  const withToken = sender.tokenLabel !== null;
  const where = { instanceId: instance.id };
  if (instance.workerUuid !== null && instance.runnerId !== null) {
    if (withToken)
      await tx.db.registration.updateMany({ where: { ...where, withToken: false }, data: { withToken } });
    return instance;
  }
  const { id } = await tx.db.registration.create({ data: { ...where, withToken } });
  return { ...instance, workerUuid: uuidOf(tx, instance), runnerId: id };
}

async function save(tx: Core, before: Instance, after: Instance): Promise<Instance> {
  if (JSON.stringify(before) === JSON.stringify(after)) return before;
  if (after.readyAt !== before.readyAt || failedBenchmark(after) !== failedBenchmark(before)) {
    tx.signals.nudge("reconcile");
  }
  return saveInstance(tx, before, after);
}

function alive(instance: Instance): Instance {
  if (instance.state === "destroying") throw killed();
  return instance;
}

function killed(): Problem {
  return new Problem(404, "released", "This instance has been released.");
}
