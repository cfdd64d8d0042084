import { counted, dollars, duration } from "@/server/core/format";
import type { WhatIf } from "@/server/reports/what-if";

export type Scenario = WhatIf["scenarios"][number];

interface Verdict {
  tone: "info" | "warn" | "bad";
  title: string;
  detail: string;
}

export function meetsTarget(scenario: Scenario): boolean {
  return scenario.jobs_left === 0 && scenario.p95_wait_minutes <= scenario.wait_target_minutes;
}

/** What a replay comes to, in words. Two bills are compared only if both paid for all of their jobs. */
export function verdictOn(current: Scenario, changed: Scenario | undefined): Verdict | null {
  if (changed && changed.jobs_left > 0) return undone("With these changes", changed);
  if (current.jobs_left > 0) return undone("With the current settings", current);
  if (!changed) return null;

  const extra = changed.dollars - current.dollars;
  const share = current.dollars > 0 ? ` (${Math.abs(Math.round((100 * extra) / current.dollars))}%)` : "";
  const cost =
    Math.abs(extra) < 0.005
      ? "the same"
      : `${dollars(Math.abs(extra))}${share} ${extra < 0 ? "less" : "more"}`;
  const missed = meetsTarget(changed)
    ? ""
    : `, and the target of ${duration(changed.wait_target_minutes)} is missed`;
  return {
    tone: missed ? "warn" : "info",
    title: `With these changes the simulated bill is ${cost}${missed}.`,
    detail: `95% of jobs start within ${Math.ceil(changed.p95_wait_minutes)} min, against ${Math.ceil(current.p95_wait_minutes)} min now.`,
  };
}

function undone(settings: string, { jobs, jobs_left, rentals }: Scenario): Verdict {
  const cause = rentals === 0 ? "No machine fits under the caps" : "Too few machines get to work";
  return {
    tone: "bad",
    title: `${settings}, ${Math.ceil(jobs_left).toLocaleString("en-US")} of ${counted(Math.round(jobs + jobs_left), "job")} would never start.`,
    detail: `${cause}. A bill for work that is not done is no saving.`,
  };
}
