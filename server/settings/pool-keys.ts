import { withDefaults } from "./defaults";
import { SETTING_GROUPS, type SettingKey, type Settings } from "./schema";

const { Caps, Rentals, Workers, Planning, Demand, Diagnosis } = SETTING_GROUPS;

/** All pools share the one listener for workers, so what it accepts is not up to a pool. */
const { allow_tokenless_workers: _, ...supervision } = Workers;

const POOL_KEYS = new Set([
  "workload",
  "max_blind_minutes",
  ...Object.keys({ ...Caps, ...Rentals, ...supervision, ...Planning, ...Demand, ...Diagnosis }),
]);

/** True for a setting that a pool may override. The others hold for the whole fleet. */
export function isPoolKey(key: string): key is SettingKey {
  return POOL_KEYS.has(key);
}

const NEVER_INHERITED: string[] = [
  "min_instances",
  "queue_names",
  "ignored_queues",
  "priority",
] satisfies SettingKey[];

/** These are written for one image, and may hold secrets that another image must not be given. */
const GO_WITH_THE_IMAGE: string[] = [
  "worker_env",
  "worker_vars",
  "worker_onstart",
  "worker_command",
  "worker_ready_command",
] satisfies SettingKey[];

/** These count the same jobs as `prometheus_query`. */
const GO_WITH_THE_QUERY: string[] = [
  "prometheus_running_query",
  "prometheus_completed_query",
] satisfies SettingKey[];

/** The operator's top-level choices that a pool with these overrides follows. */
function inheritedChoices(chosen: Partial<Settings>, overrides: Partial<Settings>): Partial<Settings> {
  const withheld = [
    ...NEVER_INHERITED,
    ...("worker_image" in overrides ? GO_WITH_THE_IMAGE : []),
    ...("prometheus_query" in overrides ? GO_WITH_THE_QUERY : []),
  ];
  return Object.fromEntries(Object.entries(chosen).filter(([key]) => !withheld.includes(key)));
}

const CAPS = [
  "max_instances",
  "max_dollars_per_hour",
  "max_dollars_per_day",
  "max_dollars_per_month",
  "max_dollars_per_job",
] as const;

/** The settings of a pool that has these overrides. */
export function poolSettings(chosen: Partial<Settings>, overrides: Partial<Settings>): Settings {
  const fleet = withDefaults(chosen);
  const settings = withDefaults({ ...inheritedChoices(chosen, overrides), ...overrides });
  for (const cap of CAPS) {
    const limit = fleet[cap];
    if (limit !== null) settings[cap] = Math.min(settings[cap] ?? limit, limit);
  }
  return settings;
}
