import { counted, dollars } from "@/server/core/format";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import type { Instance } from "@/server/db/types";
import { outdatesMachines } from "../launch";
import type { Pools } from "../pools";
import type { Settings } from "../schema";

type Machine = Pick<Instance, "pool" | "dollarsPerHour">;

/** Says what a change of settings will do to the machines that are rented now. */
export function warningsFor(before: Pools, after: Pools, machines: Machine[]): string[] {
  return after.flatMap(({ name, settings, overrides }) => {
    const was = before.find((pool) => pool.name === name)?.settings;
    if (!was) return [];
    const own = machines.filter(({ pool }) => pool === name);
    const isDefault = name === DEFAULT_POOL;
    // The top-level caps are over all pools. Another pool is warned only of caps that it sets itself.
    const caps = capWarnings(
      was,
      isDefault ? settings : { ...was, ...overrides },
      isDefault ? machines : own,
    );
    const replaced =
      own.length > 0 && outdatesMachines(was, settings)
        ? [`${counted(own.length, "machine")} will be drained and replaced, because what they run changes.`]
        : [];
    return [...replaced, ...caps].map((text) => (isDefault ? text : `Pool ${name}: ${text}`));
  });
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
