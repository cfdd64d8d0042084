import { z } from "zod";
import { requestAction } from "@/server/actions/gate";
import type { Answer } from "@/server/actions/types";
import type { Context } from "@/server/context";
import type { Actor } from "@/server/core/actor";
import { Problem } from "@/server/core/errors";
import { dollars } from "@/server/core/format";
import { type Core, poolOf } from "@/server/db/core";
import { type Instance, InstanceState } from "@/server/db/types";
import { latestReport } from "@/server/instances/supervisor";
import { iso, timeSchema } from "@/server/reports/wire";

export const trialSchema = z.object({
  vast_id: z.number().nullable(),
  state: z.enum(InstanceState),
  outcome: z.enum(["under_way", "passed", "failed"]),
  image: z.string().nullable(),
  max_dollars: z.number(),
  dollars_spent: z.number(),
  milestones: z.array(z.object({ name: z.string(), reached: z.boolean(), at: timeSchema.nullable() })),
  gone_reason: z.string().nullable(),
});

export type Trial = z.infer<typeof trialSchema>;

const DIED_ON_TERM =
  "The worker died on TERM, so a drain would cut its job short. Make it finish the job and then exit: see docs/workers.md.";

/** Rents one machine, which reconcile lets go after its first job or before it has cost `maxDollars`. */
export function startTrial(ctx: Context, maxDollars: number, actor: Actor): Promise<Answer> {
  const asker = { actor, reason: `A trial rental, capped at ${dollars(maxDollars)}.` };
  return requestAction(ctx, { kind: "rent", count: 1, trialDollars: maxDollars }, asker, async (tx) => {
    const latest = await latestTrialInstance(tx);
    if (latest && latest.state !== "gone") {
      throw new Problem(
        409,
        "trial_under_way",
        "A trial is under way. Wait for it to end, or destroy its instance.",
      );
    }
  });
}

export async function latestTrial(core: Core): Promise<Trial | null> {
  const instance = await latestTrialInstance(core);
  if (!instance) return null;
  const changes = await core.db.stateChange.findMany({
    where: { instanceId: instance.id },
    orderBy: { id: "asc" },
  });
  const afterDrain = changes.find((_, index) => changes[index - 1]?.state === "draining");
  const worked = instance.jobsCompleted > 0 || instance.succeededAt !== null;
  const diedOnTerm = latestReport(instance)?.died_on_term;
  const tookTerm = { name: "Worker ended cleanly on TERM", reached: diedOnTerm === false, at: null };
  const passed = worked && !instance.failed && (!instance.supervised || tookTerm.reached);
  const reachedAt = (name: string, at: Date | null | undefined): Trial["milestones"][number] => ({
    name,
    reached: Boolean(at),
    at: iso(at),
  });
  return {
    vast_id: instance.vastId,
    state: instance.state,
    outcome: instance.state !== "gone" ? "under_way" : passed ? "passed" : "failed",
    image: instance.image,
    max_dollars: instance.trialDollars ?? 0,
    dollars_spent: instance.dollarsSpent,
    milestones: [
      reachedAt("Rented", instance.vastId === null ? null : instance.rentedAt),
      reachedAt("Ready", instance.firstReadyAt),
      { name: "First job done", reached: worked, at: null },
      ...(instance.supervised ? [tookTerm] : []),
      reachedAt("Drained", afterDrain?.at),
      reachedAt("Destroyed", instance.vastId === null ? null : instance.goneAt),
    ],
    gone_reason: diedOnTerm ? DIED_ON_TERM : instance.goneReason,
  };
}

function latestTrialInstance(core: Core): Promise<Instance | null> {
  return core.db.instance.findFirst({
    where: { pool: poolOf(core), trialDollars: { not: null } },
    orderBy: { id: "desc" },
  });
}
