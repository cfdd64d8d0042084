import { z } from "zod";
import { type Core, poolOf } from "@/server/db/core";
import { definePoolSafeguard } from "@/server/db/facts";
import { type Launch, launchSchema } from "@/server/settings/launch";

/** The little that a rollout needs to know and the instances' rows cannot tell. Its launches hold secrets. */
const memorySchema = z.object({
  /** The launch that the pool was last seen to have. */
  seen: launchSchema.nullable(),
  /** The newest instance at the latest change or resume. What became of it and older ones is not held against the launch. */
  afterInstanceId: z.number(),
  /** The machines with no digest at that time. Others are never replaced, since nobody has asked for it. */
  unstampedIds: z.array(z.number()),
  /** Why the launch is thought broken, in sentences. */
  failure: z.string().nullable(),
  /** The last launch that worked. */
  proven: launchSchema.nullable(),
  /** The launch that worked before that. Until one has worked, it is the one that was set before `seen`. */
  previous: launchSchema.nullable(),
});

export type RolloutMemory = z.infer<typeof memorySchema>;

/** What the first release stored, when only a new image was rolled out. */
const releasedSchema = z.object({
  image: z.string().nullable(),
  previousImage: z.string().nullable(),
  status: z.enum(["done", "rolling", "stopped"]),
  proven: z.boolean(),
  afterInstanceId: z.number(),
  message: z.string(),
});

export const rolloutFact = definePoolSafeguard("rollout", z.union([memorySchema, releasedSchema]), {
  seen: null,
  afterInstanceId: 0,
  unstampedIds: [],
  failure: null,
  proven: null,
  previous: null,
});

/** Carries on from where the first release left off. Each of its images is taken with today's other settings. */
export async function fromReleased(
  core: Core,
  { image, previousImage, status, proven, afterInstanceId, message }: z.infer<typeof releasedSchema>,
  launch: Launch,
  unstampedIds: number[],
): Promise<RolloutMemory> {
  const current = { ...launch, worker_image: image };
  const before = previousImage === null ? null : { ...launch, worker_image: previousImage };
  // It said "done" of any image that was set on an empty fleet, so only the rows can tell whether that one works.
  const where = { pool: poolOf(core), image, startOutcome: "worked" } as const;
  const works =
    status === "done" ? (await core.db.instance.count({ where })) > 0 : status === "rolling" && proven;
  return {
    seen: image === null ? null : current,
    afterInstanceId,
    unstampedIds: status === "done" ? [] : unstampedIds,
    failure: status === "stopped" ? message : null,
    proven: works ? current : status === "done" ? null : before,
    previous: works ? before : null,
  };
}
