import { after, MINUTE_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { Instance } from "@/server/db/types";
import { isOnItsWay } from "@/server/health/deadlines";
import { type Stamp, stampOf } from "@/server/instances/outdated";
import { planFact, type StoredPlan } from "@/server/pools/stored-plan";
import { readPools } from "@/server/settings/pools";
import type { Settings } from "@/server/settings/schema";

/** What a pool expects of its machines, such as how soon a starting one will be ready. */
export interface Outlook {
  settings: Settings;
  plan: StoredPlan | null;
  /** What a machine launched with these settings has on its record. */
  stamp: Stamp;
  now: Date;
}

/** Gives the outlook of an instance's pool. An instance whose pool has gone gets the top-level settings. */
export async function readOutlooks(core: Core): Promise<(instance: Pick<Instance, "pool">) => Outlook> {
  const pools = await readPools(core);
  const planOf = await planFact.readAll(core, pools);
  const now = core.clock.now();
  return ({ pool }) => {
    const { settings } = pools.find(({ name }) => name === pool) ?? pools[0];
    return { settings, plan: planOf(pool), stamp: stampOf(core.installation, settings), now };
  };
}

/** Returns when the instance should be ready, or null unless it is starting and still expected. */
export function dueAt(instance: Instance, { settings, plan, now }: Omit<Outlook, "stamp">): Date | null {
  if (!instance.managed || !isOnItsWay(instance, settings, now)) return null;
  return after(instance.bootedAt, (plan?.estimates.startupMinutes ?? settings.startup_minutes) * MINUTE_MS);
}
