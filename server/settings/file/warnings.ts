import { counted, dollars } from "@/server/core/format";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import type { Instance } from "@/server/db/types";
import { outdatesMachines } from "../launch";
import type { Pool, Pools } from "../pools";
import type { Settings } from "../schema";
import { settingWarnings } from "../warnings";

type Machine = Pick<Instance, "pool" | "dollarsPerHour">;

/** Says what a change will do to the machines that are rented now, and which values it sets at odds. */
export function warningsFor(before: Pools, after: Pools, machines: Machine[]): string[] {
  const topLevelConflicts = conflictsIn(after[0].settings);
  return after.flatMap((pool) => {
    const was = before.find(({ name }) => name === pool.name)?.settings;
    const isDefault = pool.name === DEFAULT_POOL;
    // A conflict is named once: when it arises, and not again for each pool that inherits it.
    const known = [...(was ? conflictsIn(was) : []), ...(isDefault ? [] : topLevelConflicts)];
    const warnings = [
      ...(was ? machineWarnings(was, pool, machines) : []),
      ...conflictsIn(pool.settings).filter((text) => !known.includes(text)),
    ];
    return warnings.map((text) => (isDefault ? text : `Pool ${pool.name}: ${text}`));
  });
}

function conflictsIn(settings: Settings): string[] {
  return Object.values(settingWarnings(settings));
}

function machineWarnings(was: Settings, { name, settings, overrides }: Pool, machines: Machine[]): string[] {
  const own = machines.filter(({ pool }) => pool === name);
  // The top-level caps are over all pools. Another pool is warned only of caps that it sets itself.
  const caps =
    name === DEFAULT_POOL
      ? capWarnings(was, settings, machines)
      : capWarnings(was, { ...was, ...overrides }, own);
  if (own.length === 0 || !outdatesMachines(was, settings)) return caps;
  return [
    `${counted(own.length, "machine")} will be drained and replaced, to run the new worker settings.`,
    ...caps,
  ];
}

function capWarnings(was: Settings, caps: Settings, machines: Machine[]): string[] {
  if (machines.length === 0) return [];
  const isLowered = (cap: `max_dollars_per_${"hour" | "day" | "month"}` | "max_instances"): boolean =>
    (caps[cap] ?? Number.POSITIVE_INFINITY) < (was[cap] ?? Number.POSITIVE_INFINITY);
  const surplus = machines.length - caps.max_instances;
  const dollarsPerHour = machines.reduce((sum, machine) => sum + machine.dollarsPerHour, 0);
  return [
    isLowered("max_instances") &&
      surplus > 0 &&
      `${surplus} of ${counted(machines.length, "machine")} will be drained, to fit max_instances.`,
    isLowered("max_dollars_per_hour") &&
      dollarsPerHour > caps.max_dollars_per_hour &&
      `Machines will be drained to fit max_dollars_per_hour: they cost ${dollars(dollarsPerHour)} an hour.`,
    ...(["max_dollars_per_day", "max_dollars_per_month"] as const)
      .filter(isLowered)
      .map((cap) => `Machines will be drained when spending nears ${cap}, which may be at once.`),
  ].filter((text) => typeof text === "string");
}
