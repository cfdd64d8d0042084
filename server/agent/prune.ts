import { after, DAY_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";

const SKIPPED_RUN_DAYS = 7;
const RUN_DAYS = 90;

/** Deletes old runs and triggers, except runs still in the model's context and triggers not yet handled. */
export async function pruneAgent(core: Core): Promise<void> {
  const daysAgo = (days: number): { lt: Date } => ({ lt: after(core.clock.now(), -days * DAY_MS) });
  await core.db.trigger.deleteMany({ where: { runId: { not: null }, dueAt: daysAgo(SKIPPED_RUN_DAYS) } });
  await core.db.agentRun.deleteMany({
    where: {
      inContext: false,
      OR: [{ status: "skipped", finishedAt: daysAgo(SKIPPED_RUN_DAYS) }, { finishedAt: daysAgo(RUN_DAYS) }],
    },
  });
}
