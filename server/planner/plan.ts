import { counted, duration } from "@/server/core/format";
import { sum } from "./arithmetic";
import { fitCaps } from "./caps";
import { deadlineWarnings } from "./deadlines";
import { grow } from "./grow";
import { waitingJobs } from "./memory";
import { greatestNeed } from "./need";
import { expireStopped, releaseSurplus } from "./release";
import { assess, type Outlook } from "./situation";
import { additions, scheduleOn, sourcesOf } from "./size";
import { machineSource } from "./supply";
import type { Plan, Snapshot } from "./types";
import { workload } from "./workload";

export function plan(snapshot: Snapshot): Plan {
  const situation = assess(snapshot);
  const { experience, forecast, memory, fleet, policy } = situation;
  const { startupMinutes, jobsPerHour, dudRate } = experience;
  const estimates = { startupMinutes, jobsPerHour, dudRate, arrivalsPerHour: forecast.jobsPerHour };
  const overCaps = fitCaps(situation);
  const { demand } = snapshot;
  if (!demand) {
    const summary =
      overCaps[0]?.reason ??
      `Demand or the instance list is unknown, so the ${counted(snapshot.machines.length, "machine")} will be left alone.`;
    return {
      decisions: overCaps,
      wantedMachines: null,
      summary,
      warnings: [],
      estimates,
      wantsOffers: false,
      memory,
    };
  }
  const outlook: Outlook = { ...situation, demand };
  const serving = [...fleet.ready, ...fleet.starting];
  const waiting = waitingJobs(demand);
  const sources = sourcesOf(serving, outlook);
  const next = additions(outlook);
  const need = greatestNeed(outlook, workload(outlook, startupMinutes), sources, next);
  const growth = grow(outlook, next, overCaps.length > 0 ? 0 : need.count, need.reason);
  const warnings = deadlineWarnings(outlook, waiting, [
    ...sources,
    ...growth.added.map(({ source }) => source),
  ]);
  if (growth.limitedBy)
    warnings.push({
      code: "target_unreachable",
      message: `${need.reason} That takes ${counted(need.count, "more machine")}, and ${growth.limitedBy} allows ${growth.added.length}.`,
    });
  const decisions = [...overCaps, ...growth.decisions];
  let released = 0;
  if (overCaps.length === 0 && need.count === 0) {
    if (waiting === 0 || demand.blocked) {
      const schedule = scheduleOn(
        demand.blocked ? [] : workload(outlook, 2 * startupMinutes),
        sourcesOf([], outlook),
      );
      let floor = 0;
      for (const machine of serving) {
        if (schedule.lateJobs() < 0.5) break;
        schedule.add(machineSource(machine, experience));
        floor += 1;
      }
      const surplus = releaseSurplus(
        outlook,
        Math.max(floor, policy.minInstances, Number(demand.blocked)),
        new Set(),
      );
      released = surplus.decisions.length;
      decisions.push(...surplus.decisions);
    }
    decisions.push(...expireStopped(outlook, new Set()));
  }
  const summary =
    decisions[0]?.reason ??
    (need.reason ||
      `${counted(waiting, "job")} waiting and ${demand.running} running; ${counted(serving.length, "machine")} doing ${Math.round(sum(sources, (source) => source.jobsPerHour))} jobs an hour can meet the ${duration(policy.waitTargetMinutes)} target.`);
  return {
    decisions,
    wantedMachines: serving.length + need.count - released,
    summary,
    warnings,
    estimates,
    wantsOffers: false,
    memory,
  };
}
