import { isDrained } from "@/server/actions/admit";
import { argsOf } from "@/server/actions/ledger";
import type { DrainArgs } from "@/server/actions/types";
import { minutesSince } from "@/server/core/clock";
import { dollars } from "@/server/core/format";
import type { Action, Instance } from "@/server/db/types";
import { duplicates } from "@/server/instances/instances";
import { failedBenchmark } from "@/server/instances/lifecycle";
import { isLongMissing } from "@/server/instances/observe-listing";
import { capBreach, DRAIN_PATIENCE_MINUTES } from "@/server/money/budget";
import { readSpend } from "@/server/money/costs";
import { isBlocked, waitingJobs } from "@/server/pools/queue-watch";
import type { Tick } from "./tick";

/** Time for a destroy to go through, in which a trial goes on billing. */
const TRIAL_MARGIN_SECONDS = 120;

/** A stop or a destroy is to follow this drain. Otherwise the machine is only cordoned. */
export function isReleasing(drain: Action | undefined): boolean {
  return drain !== undefined && argsOf<DrainArgs>(drain).next !== undefined;
}

export function isDrainStuck(instance: Instance, drain: Action | undefined, now: Date): boolean {
  return (
    isReleasing(drain) &&
    instance.state === "draining" &&
    minutesSince(instance.stateSince, now) >= DRAIN_PATIENCE_MINUTES
  );
}

/** Carries on what has already been decided. Neither a pause nor the autonomy level holds it up. */
export async function followUp(tick: Tick): Promise<void> {
  const { instances, open, drains } = tick.picture;
  const twins = new Set(duplicates(instances).map(({ id }) => id));
  const busy = new Set(open.map((action) => action.instanceId));
  const destroying = new Set(open.flatMap((action) => (action.kind === "destroy" ? action.instanceId : [])));

  for (const instance of instances) {
    const destroy = { kind: "destroy", instanceId: instance.id } as const;
    const drain = drains.get(instance.id);
    if (instance.state === "destroying") {
      if (!destroying.has(instance.id))
        await tick.continue(null, destroy, "It is still listed after its destroy was confirmed.");
    } else if (isPhantom(instance, tick)) {
      await tick.continue(null, destroy, "vast.ai gave it an id, and never listed it.");
    } else if (twins.has(instance.id) && !drain) {
      await tick.continue(
        null,
        { ...destroy, cause: "duplicate" },
        "One create call made two instances, and this is the second.",
      );
    } else if (instance.trialDollars !== null && (await endTrial(tick, instance, instance.trialDollars))) {
      // The trial's own end takes the place of the steps below.
    } else if (drain) {
      await continueDrain(tick, instance, drain);
    } else if (
      instance.state === "running" &&
      instance.cordoned &&
      instance.cordonedByUs &&
      !busy.has(instance.id)
    ) {
      await tick.continue(
        null,
        { kind: "undrain", instanceId: instance.id },
        "Its cordon has outlived its drain.",
      );
    }
  }
}

/** Time in which the list could not be read is not time spent missing from it (rule 2). */
function isPhantom(instance: Instance, { picture, now }: Tick): boolean {
  const awaited = instance.state === "unconfirmed" && instance.vastId !== null;
  return awaited && picture.listing.error === null && isLongMissing(instance, now);
}

async function continueDrain(tick: Tick, instance: Instance, drain: Action): Promise<void> {
  const { next, surplus, cause } = argsOf<DrainArgs>(drain);
  const { reading } = tick;
  if (!next || !reading) return;

  if (surplus && waitingJobs(reading) > 0 && !isBlocked(tick.picture.workload) && !(await isOverCap(tick))) {
    await tick.continue(drain, { kind: "undrain", instanceId: instance.id }, "Jobs are waiting again.");
  } else if (isDrained(instance)) {
    await tick.continue(drain, { kind: next, instanceId: instance.id, cause }, drain.reason);
  } else if (isDrainStuck(instance, drain, tick.now)) {
    await tick.ask({ kind: next, instanceId: instance.id, cause: "stuck" }, drain.reason);
  }
}

async function isOverCap(tick: Tick): Promise<boolean> {
  const { settings, now, picture } = tick;
  return (
    capBreach({ settings, now, instances: picture.instances, spend: await readSpend(tick.ctx) }) !== null
  );
}

/** A trial ends by a drain after its first job, and at once when it fails or reaches its cost. */
async function endTrial(tick: Tick, instance: Instance, capDollars: number): Promise<boolean> {
  const soonDollars = (instance.dollarsPerHour * (tick.settings.tick_seconds + TRIAL_MARGIN_SECONDS)) / 3_600;
  const finding = tick.picture.findings.get(instance.id);
  let end: { reason: string; force: boolean };
  if (instance.dollarsSpent + soonDollars >= capDollars) {
    end = { reason: `The trial has reached its limit of ${dollars(capDollars)}.`, force: true };
  } else if (finding?.finding === "failed" || failedBenchmark(instance)) {
    end = { reason: `The trial failed. ${finding?.summary ?? "Its benchmark was too slow."}`, force: true };
  } else if (instance.state === "running" && (instance.completedLast15m ?? 0) > 0) {
    end = { reason: "The trial has finished its first job.", force: false };
  } else {
    return false;
  }
  const rental = await tick.ctx.db.action.findFirst({ where: { instanceId: instance.id, kind: "rent" } });
  await tick.continue(rental, { kind: "destroy", instanceId: instance.id, force: end.force }, end.reason);
  return true;
}
