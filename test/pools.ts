import { isInService } from "@/server/db/instance-state";
import type { Settings } from "@/server/settings/schema";
import { changeSettings } from "@/server/settings/update";
import { ORIGINS } from "@/sim/virtual/network";
import { quickHarness } from "./fleet";
import type { HarnessOptions } from "./harness";

/**
 * Pools that share one `DEMAND_URL`. Each serves the job type of its own name, and `waiting` sets how many such jobs
 * wait. A machine works while its pool has any, and finishes its job when it is drained, unless it is in `stuck`.
 */
export async function pooledFleet(pools: Record<string, Partial<Settings>>, options: HarnessOptions = {}) {
  const h = await quickHarness(options);
  const waiting: Record<string, number> = {};
  const stuck = new Set<number>();
  const source = { readings: 0 };
  h.network.mount(ORIGINS.demand, async () => {
    const workers = (await h.instances()).filter(isInService).map(({ id, vastId, pool, state }) => {
      const running = Number(stuck.has(id) || (state === "running" && (waiting[pool] ?? 0) > 0));
      return { id: String(vastId), pool, running, completed_last_15m: 15 * running };
    });
    const queue = ["default", ...Object.keys(pools)].map((type) => ({
      type,
      pending: waiting[type] ?? 0,
      running: workers.filter(({ pool, running }) => pool === type && running).length,
    }));
    const total = (field: "pending" | "running") => queue.reduce((sum, row) => sum + row[field], 0);
    // A reply that never changed would be taken for a frozen one.
    const completed_last_15m = ++source.readings;
    return Response.json({
      pending: total("pending"),
      running: total("running"),
      completed_last_15m,
      queue,
      workers,
    });
  });
  const changes = Object.entries(pools).map(([pool, set]) => ({
    pool,
    action: "put" as const,
    set: { queue_names: [pool], ...set },
  }));
  await changeSettings(h.ctx, changes, "operator");

  /** How many machines each pool has in these states, or in any but `gone`. */
  const sizes = async (...states: string[]) => {
    const counts: Record<string, number> = {};
    for (const { pool, state } of await h.instances())
      if (states.length > 0 ? states.includes(state) : state !== "gone")
        counts[pool] = (counts[pool] ?? 0) + 1;
    return counts;
  };
  return { h, waiting, stuck, source, sizes };
}
