import { dollars, duration } from "@/server/core/format";
import { endsSoon } from "./additions";
import { STEPS_PER_SPELL } from "./arrivals";
import type { Assessment } from "./assessment";
import type { Decision, Machine } from "./types";

/** A disk is kept until it has cost this share of a start-up, since its host may have no room to restart it. */
const DISK_SHARE = 0.5;

/** Whether work has outgrown the `others` often enough to suggest that this disk will be wanted while it is kept. */
export function isWorthStopping(machine: Machine, others: number, assessment: Assessment): boolean {
  if (machine.diskDollarsPerHour >= machine.dollarsPerHour) return false;
  const { counts, stepMinutes } = assessment.memory.arrivals;
  const enough = (others * assessment.experience.jobsPerHour * stepMinutes * STEPS_PER_SPELL) / 60;
  let [jobs, wasNeeded, returns, unneededSteps] = [0, true, 0, 0];
  for (let step = 0; step < counts.length; step++) {
    jobs += (counts[step] ?? 0) - (counts[step - STEPS_PER_SPELL] ?? 0);
    const needed = jobs > enough + 0.5;
    if (!needed) unneededSteps += 1;
    else if (!wasNeeded) returns += 1;
    wasNeeded = needed;
  }
  // The first return may be only the first work that there ever was.
  return returns > 1 && (unneededSteps * stepMinutes) / returns < keptMinutes(machine, assessment);
}

/** Destroys the stopped machines whose disks are no longer worth their price. */
export function expireStopped(assessment: Assessment): Decision[] {
  const { fleet, policy, nextRental } = assessment;
  return fleet.stopped
    .filter((machine) => !machine.held && machine.minutesInPhase >= keptMinutes(machine, assessment))
    .map(({ id, minutesInPhase, diskDollarsPerHour }) => ({
      kind: "destroy",
      machineId: id,
      cause: "expired",
      reason: `Stopped for ${duration(minutesInPhase)} (the limit is ${duration(policy.maxStoppedHours * 60)}). Its disk costs ${dollars(diskDollarsPerHour)} an hour, against ${dollars(nextRental.setupDollars)} for renting afresh.`,
    }));
}

/** A disk is kept until it has cost what it could save, within the operator's limits. */
function keptMinutes(machine: Machine, assessment: Assessment): number {
  const { policy, nextRental } = assessment;
  if (endsSoon(machine, assessment)) return 0;
  return Math.min(
    (60 * DISK_SHARE * nextRental.setupDollars) / Math.max(1e-6, machine.diskDollarsPerHour),
    policy.maxStoppedHours * 60,
    policy.maxIdleMinutes ?? Number.POSITIVE_INFINITY,
  );
}
