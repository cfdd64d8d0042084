import { z } from "zod";
import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { defineSafeguard } from "@/server/db/facts";
import { withFleetLock } from "@/server/db/fleet-lock";
import { ours } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import type { DemandReading } from "@/server/demand/types";
import type { Settings } from "@/server/settings/schema";

/** The move of a running fleet to a new `worker_image`. */
const rolloutSchema = z.object({
  image: z.string().nullable(),
  /** The image that is known to work. */
  previousImage: z.string().nullable(),
  status: z.enum(["done", "rolling", "stopped"]),
  /** A machine with the new image has done a job. */
  proven: z.boolean(),
  /** Instances up to this id are older than the rollout, or have already replaced a machine. */
  afterInstanceId: z.number(),
  /** Where it stands, in a sentence. */
  message: z.string(),
});

export type Rollout = z.infer<typeof rolloutSchema>;

export const rolloutFact = defineSafeguard("rollout", rolloutSchema, {
  image: null,
  previousImage: null,
  status: "done",
  proven: false,
  afterInstanceId: 0,
  message: "",
});

/** The machines that the rollout has still to replace. */
export function outdated(rollout: Rollout, instances: readonly Instance[]): Instance[] {
  return ours(instances).filter((each) => each.image !== rollout.image && each.state !== "destroying");
}

/** Takes in a change of `worker_image`. With no machine at work there is nothing to protect, and no rollout. */
export function followImage(
  rollout: Rollout,
  settings: Pick<Settings, "worker_image">,
  instances: readonly Instance[],
): Rollout {
  const image = settings.worker_image;
  if (image === null || image === rollout.image) return rollout;
  const previousImage = rollout.status === "done" ? rollout.image : rollout.previousImage;
  const atWork = ours(instances).some((each) => each.state === "running" && each.image !== image);
  const rolling = previousImage !== null && atWork;
  return {
    image,
    previousImage,
    status: rolling ? "rolling" : "done",
    proven: image === previousImage,
    afterInstanceId: instances.reduce((highest, each) => Math.max(highest, each.id), 0),
    message: rolling ? `Rolling out ${image}, one machine at a time.` : "",
  };
}

/** Resumes a stopped rollout, when the operator does not blame the failure on the image. */
export function resumeRollout(core: Core): Promise<void> {
  return withFleetLock(core, async (tx) => {
    const rollout = await rolloutFact.read(tx);
    if (rollout.status !== "stopped") throw new Problem(409, "not_stopped", "No rollout is stopped.");
    const { _max } = await tx.db.instance.aggregate({ _max: { id: true } });
    await rolloutFact.write(tx, {
      ...rollout,
      status: "rolling",
      afterInstanceId: _max.id ?? 0,
      message: "Resuming.",
    });
    tx.signals.nudge("reconcile");
    tx.signals.changed();
  });
}

/** The machine whose first job will let an outdated one go. */
export function replacement(rollout: Rollout, instances: readonly Instance[]): Instance | undefined {
  if (rollout.status !== "rolling") return undefined;
  return ours(instances).find((each) => each.id > rollout.afterInstanceId && each.image === rollout.image);
}

/**
 * Whether the new machine has proved its image. Where the queue lists no workers and has no job for it, being ready is
 * enough. Where the queue lists workers, this one must be among them, as a bad image often fails to join.
 */
export function hasDoneAJob(instance: Instance, reading: DemandReading | null): boolean {
  if (instance.state !== "running") return false;
  if (instance.succeededAt !== null) return true;
  if (reading?.workers === null) return reading.pending === 0 && instance.idleSeconds > 0;
  return instance.workerAlive === true && (instance.completedLast15m !== 0 || instance.jobsCompleted > 0);
}

/** An untested image is rented on one machine only. Other rentals use the previous image. */
export function imageToRent(
  stored: Rollout,
  settings: Pick<Settings, "worker_image">,
  instances: readonly Instance[],
): string | null {
  if (settings.worker_image === null) return null;
  const rollout = followImage(stored, settings, instances);
  const untested =
    rollout.status === "rolling" && !rollout.proven && replacement(rollout, instances) !== undefined;
  return untested || rollout.status === "stopped" ? rollout.previousImage : rollout.image;
}
