import type { Replay, ReplayOutcome } from "@/server/reports/what-if";
import { planner } from "./policies/planner";
import { meanOutcome, run } from "./run";
import type { Scenario } from "./scenario";
import { wholeJobs } from "./trace/scale";
import type { World } from "./world";

const TIMELINE_POINTS = 240;

/** Replays an operator's demand and settings on machines like their typical one, and averages three runs. */
export function replay({ arrivals, notice, machine, policy, rentalType }: Replay): ReplayOutcome {
  const scenario: Scenario = {
    ...machine,
    arrivals: wholeJobs(arrivals),
    world: notice ? "notice" : "blind",
    waitTargetMinutes: policy.waitTargetMinutes,
    maxMachines: policy.maxInstances,
  };
  const { jobsPerHour, startupMinutes } = machine;
  const { minInstances, maxDollarsPerHour, maxIdleMinutes, gatherWork } = policy;
  const fleet = planner({
    rentalType,
    settings: {
      jobsPerHour,
      startupMinutes,
      minInstances,
      maxDollarsPerHour,
      maxIdleMinutes,
      gatherWork,
    },
  });

  const spanMinutes = Math.ceil(arrivals.length / TIMELINE_POINTS);
  const timeline: ReplayOutcome["timeline"] = [];
  const record = ({ minute, fleet, queue }: World): void => {
    if (minute > arrivals.length) return;
    const span = Math.floor((minute - 1) / spanMinutes);
    const point = timeline[span] ?? { minute: span * spanMinutes, machines: 0, waitMinutes: 0 };
    point.machines = Math.max(point.machines, fleet.length);
    point.waitMinutes = Math.max(point.waitMinutes, queue.waiting > 0 ? minute - queue.oldestMinute() : 0);
    timeline[span] = point;
  };
  const outcomes = [run(scenario, fleet, 1, record), run(scenario, fleet, 2), run(scenario, fleet, 3)];
  return { ...meanOutcome(outcomes), timeline };
}
