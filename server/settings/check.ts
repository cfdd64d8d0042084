import { isDeepStrictEqual } from "node:util";
import type { Config } from "@/server/core/config";
import { Problem } from "@/server/core/errors";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { dialect } from "@/server/providers/dialect";
import { invalid } from "./parse";
import { queueClashes } from "./pool-queues";
import type { Pool, Pools } from "./pools";
import { refuseChangeOfCode } from "./rehearsal";
import type { SettingKey } from "./schema";

/**
 * Throws if the pools' settings do not make sense together. Only what the change brings about is refused, so that
 * an older fault never stands in the way of a pause or a lower cap.
 */
export function checkChange(
  before: Pools,
  after: Pools,
  config: Pick<Config, "rehearsal" | "tunnels" | "queueSources">,
): void {
  for (const pool of after) {
    const was = before.find(({ name }) => name === pool.name);
    if (config.rehearsal) refuseChangeOfCode((was ?? before[0]).settings, pool.settings);
    const faults = pool.deleting ? [] : faultsOf(pool, was, config);
    const where = pool.name === DEFAULT_POOL ? "" : ` (pool ${pool.name})`;
    if (faults.length > 0) throw invalid(faults.map((fault) => fault + where).join("; "));
  }
  const known = queueClashes(before, config.queueSources);
  const clash = queueClashes(after, config.queueSources).find((each) => !known.includes(each));
  if (clash) throw invalid(`queue_names: ${clash}`);
}

function faultsOf(pool: Pool, was: Pool | undefined, { tunnels }: Pick<Config, "tunnels">): string[] {
  const faults: string[] = [];
  const { settings, overrides } = pool;
  const changed = (key: SettingKey): boolean => !isDeepStrictEqual(was?.settings[key], settings[key]);

  // `max_instances` may be lowered below `min_instances`, since spending less must always be easy.
  if (changed("min_instances") && settings.min_instances > settings.max_instances) {
    faults.push(
      `min_instances: ${settings.min_instances} is above max_instances (${settings.max_instances})`,
    );
  }
  const twice = Object.keys(settings.worker_vars).find((name) => Object.hasOwn(settings.worker_env, name));
  if (twice !== undefined && (changed("worker_vars") || changed("worker_env"))) {
    const [key, other] = changed("worker_vars")
      ? ["worker_vars", "worker_env"]
      : ["worker_env", "worker_vars"];
    faults.push(`${key}.${twice}: it is in ${other} too. Keep it in worker_env only if it is a secret`);
  }
  const ports = tunnels.map(({ rentalPort }) => rentalPort);
  const stray = overrides.tunnel_ports?.find((port) => !ports.includes(port));
  if (changed("tunnel_ports") && stray !== undefined && ports.length > 0) {
    faults.push(`tunnel_ports: FLEETWARDEN_TUNNELS has no port ${stray}, only ${ports.join(", ")}`);
  }
  if (changed("offer_filter") && overrides.offer_filter) faults.push(...filterFaults(overrides.offer_filter));
  return faults;
}

function filterFaults(filter: string): string[] {
  try {
    dialect.checkFilter(filter);
    return [];
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return [`offer_filter: ${error.message.replace(/^offer_filter: /, "")}`];
  }
}
