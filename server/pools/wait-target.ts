import type { DemandReading } from "@/server/demand/types";
import type { Settings } from "@/server/settings/schema";
import { backlogOf } from "./queue-watch";

export interface MissedTarget {
  /** Null for jobs of no stated type. */
  type: string | null;
  waitedMinutes: number;
  targetMinutes: number;
}

type Targets = Pick<Settings, "wait_target_minutes" | "wait_target_minutes_by_type">;

export function targetMinutesOf(type: string | null, settings: Targets): number {
  const own = new Map(Object.entries(settings.wait_target_minutes_by_type));
  return own.get(type ?? "") ?? settings.wait_target_minutes;
}

/** The waiting job that is furthest past its own type's target, if any is. Work that follows capacity has no target. */
export function missedTarget(reading: DemandReading, settings: Targets): MissedTarget | null {
  const lateness = (each: MissedTarget): number => each.waitedMinutes - each.targetMinutes;
  const [worst] = backlogOf(reading)
    .filter(({ waiting }) => waiting > 0)
    .map(({ type, oldestWaitMinutes }) => ({
      type,
      waitedMinutes: oldestWaitMinutes ?? 0,
      targetMinutes: targetMinutesOf(type, settings),
    }))
    .sort((a, b) => lateness(b) - lateness(a));
  return worst && lateness(worst) > 0 ? worst : null;
}
