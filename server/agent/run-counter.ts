import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { transaction } from "@/server/db/transaction";

/** This leaves a billion ids in the column, which would last thirty years at one run a second. */
export const MAX_NEXT_RUN_ID = 1_000_000_000;

export async function nextRunId(core: Core): Promise<number> {
  const [{ next }] = await core.db.$queryRaw<[{ next: number }]>`
    SELECT (last_value + is_called::int)::int AS next FROM "AgentRun_id_seq"`;
  return next;
}

/** Sets the id of the next run. It can only move forward, because run ids must never repeat. */
export function setNextRunId(core: Core, id: number): Promise<void> {
  return transaction(core, async (tx) => {
    // No run may take an id between the check and the change.
    await tx.db.$executeRaw`LOCK TABLE "AgentRun" IN SHARE ROW EXCLUSIVE MODE`;
    const next = await nextRunId(tx);
    if (id < next) {
      throw new Problem(400, "run_id_used", `Run ids never repeat, so the next one must be ${next} or more.`);
    }
    await tx.db.$executeRaw`SELECT setval('"AgentRun_id_seq"', ${id}::int, false)`;
    tx.signals.changed();
  });
}
