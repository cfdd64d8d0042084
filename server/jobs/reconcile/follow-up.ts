import { isCalledBack } from "@/server/actions/guards/never-shrink";
import { argsOf } from "@/server/actions/ledger";
import { readSituation, type Situation } from "@/server/actions/situation";
import type { DrainArgs } from "@/server/actions/types";
import { minutesSince } from "@/server/core/clock";
import { dollars } from "@/server/core/format";
import { failedBenchmark } from "@/server/db/instance-state";
import type { Action, Instance } from "@/server/db/types";
import { isLongMissing } from "@/server/instances/apply-listing";
import { isDrained } from "@/server/instances/drained";
import { duplicates } from "@/server/instances/lookup";
import { allBooks, cutsDrainShort, DRAIN_PATIENCE_MINUTES } from "@/server/money/budget";
import type { Settings } from "@/server/settings/schema";
import type { Tick } from "./tick";

type Uses = Pick<Settings, "tick_seconds">;

/** Time for a destroy to go through, in which a trial goes on billing. */
const TRIAL_MARGIN_SECONDS = 120;

/** Whether a stop or a destroy is to follow this drain. Otherwise the machine is only cordoned. */
export function isReleasing(drain: Action | undefined): boolean {
  return drain !== undefined && argsOf<DrainArgs>(drain).next !== undefined;
}

export function isDrainStuck(instance: Instance, drain: Action | undefined, now: Date): boolean {
  return (
    isReleasing(drain) &&
    instance.state === "draining" &&
    !isDrained(instance) &&
    minutesSince(instance.stateSince, now) >= DRAIN_PATIENCE_MINUTES
  );
}

/** Carries on what has already been decided. A pause or a lower autonomy holds only the release that ends a drain. */
export async function followUp(tick: Tick<Uses>): Promise<void> {
  const { instances, open, drains } = tick.picture;
  const twins = new Set(duplicates(instances).map(({ id }) => id));
  const busy = new Set(open.map((action) => action.instanceId));
  const destroying = new Set(open.flatMap((action) => (action.kind === "destroy" ? action.instanceId : [])));
  let situation: Situation | undefined;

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
      // The trial is ending, so the steps below do not apply.
    } else if (drain) {
      situation ??= await readSituation(tick.ctx);
      await continueDrain(tick, instance, drain, situation);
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

/** Whether vast.ai gave the rental an id and never listed it. This is decided only on a good listing. */
function isPhantom(instance: Instance, { picture, now }: Tick<Uses>): boolean {
  const awaited = instance.state === "unconfirmed" && instance.vastId !== null;
  return awaited && picture.listing.error === null && isLongMissing(instance, now);
}

async function continueDrain(
  tick: Tick<Uses>,
  instance: Instance,
  drain: Action,
  situation: Situation,
): Promise<void> {
  const { next, cause } = argsOf<DrainArgs>(drain);
  if (!next || !tick.reading) return;
  const release = { kind: next, instanceId: instance.id };
  const undrain = (reason: string): Promise<unknown> =>
    tick.continue(drain, { kind: "undrain", instanceId: instance.id }, reason);

  if (isCalledBack(drain, situation)) {
    await undrain("Jobs are waiting again.");
  } else if (isDrained(instance)) {
    const answer = await tick.continue(drain, { ...release, cause }, drain.reason);
    if (answer?.outcome === "observed" || answer?.outcome === "awaiting_approval")
      await undrain("Autonomy has been lowered since its drain began.");
  } else if (isDrainStuck(instance, drain, tick.now)) {
    await tick.ask({ ...release, cause: "stuck" }, drain.reason);
  } else if (allBooks(situation).some((books) => cutsDrainShort(books, instance))) {
    const reason = "Its drain is cut short, or the fleet would pass a day's or a month's cap.";
    await tick.ask({ kind: "destroy", instanceId: instance.id, cause: "stuck" }, reason);
  }
}

/** A trial ends by a drain after its first job, and at once when it fails or reaches its cost. */
async function endTrial(tick: Tick<Uses>, instance: Instance, capDollars: number): Promise<boolean> {
  const soonDollars = (instance.dollarsPerHour * (tick.settings.tick_seconds + TRIAL_MARGIN_SECONDS)) / 3_600;
  const finding = tick.picture.findings.get(instance.id);
  let end: { reason: string; force: boolean };
  if (instance.dollarsSpent + soonDollars >= capDollars) {
    end = { reason: `The trial has reached its limit of ${dollars(capDollars)}.`, force: true };
  } else if (finding?.finding === "failed" || failedBenchmark(instance)) {
    end = { reason: `The trial failed. ${finding?.summary ?? "Its benchmark was too slow."}`, force: true };
  } else if (instance.state === "running" && instance.succeededAt !== null) {
    end = { reason: "The trial has finished its first job.", force: false };
  } else {
    return false;
  }
  const rental = await tick.ctx.db.action.findFirst({ where: { instanceId: instance.id, kind: "rent" } });
  await tick.continue(rental, { kind: "destroy", instanceId: instance.id, force: end.force }, end.reason);
  return true;
}
