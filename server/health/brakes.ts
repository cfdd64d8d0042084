import { z } from "zod";
import { MINUTE_MS } from "@/server/core/clock";
import { type Core, poolOf } from "@/server/db/core";
import { definePoolFact, definePoolSafeguard } from "@/server/db/facts";
import type { Instance } from "@/server/db/types";
import { liftPlannerBans } from "@/server/market/bans";
import type { Settings } from "@/server/settings/schema";
import { commonCauseSchema } from "./common-cause";
import type { StartupLimits } from "./deadlines";
import { isOverdue } from "./deadlines";
import { deathsSchema } from "./deaths";

const FAILURES_IN_A_ROW = 3;
const LOOK_BACK = 100;

/** Three or more rentals in a row have failed to start. */
const failedStartsSchema = z.object({
  instanceIds: z.array(z.number()),
  nextTryAtMs: z.number(),
});

export type FailedStarts = z.infer<typeof failedStartsSchema>;

/** The failures that affect several machines at once. Reconcile finds them, and the gate slows down for them. */
const brakesSchema = z.object({
  commonCause: commonCauseSchema.nullable(),
  failedStarts: failedStartsSchema.nullable(),
  /** Absent unless machines have been dying one after another. */
  deaths: deathsSchema.optional(),
});

export type Brakes = z.infer<typeof brakesSchema>;

export const brakesFact = definePoolSafeguard("brakes", brakesSchema, {
  commonCause: null,
  failedStarts: null,
});

/** vast.ai refuses our creates for a reason that another offer would not change, such as the credit. */
const rentPauseSchema = z.object({
  refusals: z.number(),
  untilMs: z.number(),
  message: z.string(),
});

export type RentPause = z.infer<typeof rentPauseSchema>;

export const rentPauseFact = definePoolFact("rent_pause", rentPauseSchema.nullable(), null);

/** While a new launch is unproven, the pool also rents the last one that worked. */
export interface Fallback {
  image: string | null;
  /** The newest instance when the new launch was set. */
  afterInstanceId: number;
}

/** Counts the pool's failed starts since the last rental that worked, in launch order and for the images that it rents now. */
export async function findFailedStarts(
  core: Core,
  settings: StartupLimits & Pick<Settings, "worker_image">,
  fallback: Fallback | null,
): Promise<FailedStarts | null> {
  const now = core.clock.now();
  const rentals = await core.db.instance.findMany({
    where: {
      pool: poolOf(core),
      rentedBy: { not: null },
      listedAt: { not: null },
      OR: [{ image: settings.worker_image }, ...(fallback ? [{ image: fallback.image }] : [])],
    },
    select: { id: true, state: true, startOutcome: true, bootedAt: true, progressAt: true, goneAt: true },
    orderBy: { id: "desc" },
    take: LOOK_BACK,
  });
  const lastWorked = rentals.findIndex((rental) => rental.startOutcome === "worked");
  const failures = (lastWorked < 0 ? rentals : rentals.slice(0, lastWorked)).filter(
    (rental) => rental.startOutcome !== null || isOverdue(rental, settings, now),
  );
  if (failures.length < FAILURES_IN_A_ROW) return null;

  // The wait begins at a tenth of a start-up and doubles with each failure, up to two start-ups.
  // A new launch may be the cure, so its first try does not wait.
  const isUntried = fallback !== null && failures.every(({ id }) => id <= fallback.afterInstanceId);
  const startups = isUntried ? 0 : Math.min(2, 0.1 * 2 ** (failures.length - FAILURES_IN_A_ROW));
  const lastFailureMs = Math.max(...failures.map((rental) => (rental.goneAt ?? rental.progressAt).getTime()));
  return {
    instanceIds: failures.map((rental) => rental.id),
    nextTryAtMs: Math.min(lastFailureMs, now.getTime()) + startups * settings.startup_minutes * MINUTE_MS,
  };
}

/** Failures that come in a row say more about the image than about the hosts, so their bans are lifted. */
export async function excuseHosts(
  tx: Core,
  { instanceIds }: Pick<FailedStarts, "instanceIds">,
): Promise<void> {
  const excused: Pick<Instance, "hostId">[] = await tx.db.instance.updateManyAndReturn({
    where: { id: { in: instanceIds }, startOutcome: "dud" },
    data: { startOutcome: "excused" },
    select: { hostId: true },
  });
  await liftPlannerBans(tx, excused);
}

export function isCommonCauseStanding({ commonCause }: Brakes): boolean {
  return commonCause !== null && !commonCause.disproved;
}

/** Whether the machine's trouble may have a common cause, in which case it is neither rebooted nor released. */
export function isKeptAsSuspect({ commonCause: cause }: Brakes, instanceId: number): boolean {
  if (!cause || cause.disproved) return false;
  return cause.instanceIds.includes(instanceId) && cause.nextTestId !== instanceId;
}
