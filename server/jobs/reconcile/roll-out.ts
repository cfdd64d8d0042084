import { isDeepStrictEqual } from "node:util";
import { counted } from "@/server/core/format";
import type { Instance } from "@/server/db/types";
import { isSuspect } from "@/server/health/condition";
import { nameOf } from "@/server/instances/lookup";
import { waitingJobs } from "@/server/pools/queue-watch";
import {
  followImage,
  hasDoneAJob,
  outdated,
  type Rollout,
  replacement,
  rolloutFact,
} from "@/server/pools/rollout";
import type { Settings } from "@/server/settings/schema";
import type { Scaling } from "./scale";
import type { Tick } from "./tick";

type Uses = Pick<Settings, "worker_image">;

/** Moves a running fleet to a new image: one new machine, its first job, then one old machine's drain. */
export async function rollOut(tick: Tick<Uses>, scaling: Scaling): Promise<void> {
  const stored = await rolloutFact.read(tick.ctx);
  // Use the fleet as it was when the tick began, so that a machine rented since is not taken for an old one.
  const rollout = followImage(stored, tick.settings, tick.picture.instances);
  const next = rollout.status === "rolling" ? await step(tick, rollout, scaling) : rollout;
  if (!isDeepStrictEqual(next, stored)) await rolloutFact.write(tick.ctx, next);
}

async function step(tick: Tick<Uses>, rollout: Rollout, scaling: Scaling): Promise<Rollout> {
  const instances = await tick.instances();
  const old = outdated(rollout, instances);
  if (old.length === 0)
    return { ...rollout, status: "done", message: `Every machine runs ${rollout.image}.` };

  const failure = await findFailure(tick, rollout, instances);
  if (failure) {
    const why = failure.goneReason ?? tick.picture.findings.get(failure.id)?.summary ?? "It fails its jobs.";
    return {
      ...rollout,
      status: "stopped",
      message: `The rollout of ${rollout.image} stopped at ${nameOf(failure)}. ${why} New rentals use ${rollout.previousImage}.`,
    };
  }

  const saying = (what: string): Rollout => ({
    ...rollout,
    message: `Rolling out ${rollout.image}: ${counted(old.length, "machine")} to go. ${what}`,
  });
  if (!tick.reading || old.some(({ state }) => state === "draining"))
    return saying("A machine is draining, or the fleet cannot be read.");
  const victim = firstOf(old, scaling);
  const release = async (reason: string): Promise<boolean> =>
    victim !== undefined &&
    (await tick.ask({ kind: "destroy", instanceId: victim.id, cause: "replaced" }, reason))?.outcome ===
      "admitted";

  const fresh = replacement(rollout, instances);
  if (fresh) {
    if (!hasDoneAJob(fresh, tick.reading)) return saying(`Waiting for the first job of ${nameOf(fresh)}.`);
    const released = await release(`It runs an old image, and ${nameOf(fresh)} has replaced it.`);
    return {
      ...saying("The new image works."),
      proven: true,
      afterInstanceId: released ? fresh.id : rollout.afterInstanceId,
    };
  }
  if (victim?.state === "stopped") {
    await release("It is stopped, and its image is old.");
    return saying("Only stopped machines are left.");
  }
  // A rental that the planner wants anyway will carry the new image.
  if (scaling.decisions.some(({ kind }) => kind === "rent"))
    return saying("The next rental takes the new image.");

  const answer = await tick.ask(
    { kind: "rent", count: 1 },
    `To roll out ${rollout.image}, one machine at a time.`,
  );
  if (
    answer?.outcome === "refused" &&
    answer.code === "cap_reached" &&
    waitingJobs(tick.reading) === 0 &&
    !instances.some(({ state }) => state === "destroying")
  ) {
    await release("The caps leave no room for a machine with the new image, and no job waits.");
  }
  return saying(answer?.message ?? "");
}

/** Picks the old machine to replace next, preferring one that is running. */
function firstOf(old: readonly Instance[], { firstToGo }: Scaling): Instance | undefined {
  const ordered = old.toSorted((a, b) => firstToGo.indexOf(a.id) - firstToGo.indexOf(b.id));
  return ordered.find(({ state }) => state === "running") ?? ordered[0];
}

async function findFailure(
  tick: Tick<Uses>,
  rollout: Rollout,
  instances: readonly Instance[],
): Promise<Instance | null> {
  const isNew = ({ id, image }: Instance): boolean => id > rollout.afterInstanceId && image === rollout.image;
  const failing = instances.find(
    (each) => isNew(each) && (isSuspect(each) || tick.picture.findings.get(each.id)?.finding === "failed"),
  );
  return (
    failing ??
    tick.ctx.db.instance.findFirst({
      where: { id: { gt: rollout.afterInstanceId }, image: rollout.image, failed: true },
    })
  );
}
