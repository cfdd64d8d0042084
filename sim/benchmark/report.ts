import Table from "cli-table3";
import { counted, dollars } from "@/server/core/format";
import { costAgainstWait } from "./chart";
import type { Result } from "./compare";
import type { Scenario } from "./scenario";

export function jsonReport(scenario: Scenario, seeds: number, results: readonly Result[]): object {
  return {
    simulated: true,
    world: scenario.world,
    wait_target_minutes: scenario.waitTargetMinutes,
    ...(scenario.world === "bids" && { outbid_hours: scenario.outbidHours }),
    seeds,
    results: results.map(({ policy, best }) => ({
      policy,
      dollars: best.dollars,
      jobs: best.jobs,
      dollars_per_job: best.jobs > 0 ? best.dollars / best.jobs : null,
      p95_wait_minutes: best.p95WaitMinutes,
      rentals: best.rentals,
      meets_target: best.meetsTarget,
      setting: best.setting,
      dollars_by_cause: best.bill,
    })),
  };
}

export function textReport(scenario: Scenario, seeds: number, results: readonly Result[]): string {
  const { arrivals, world, waitTargetMinutes } = scenario;
  const jobs = arrivals.reduce((total, count) => total + count, 0);
  const days = Number((arrivals.length / 1_440).toFixed(1));
  const table = new Table({
    head: ["Policy", "Cost", "Per job", "p95 wait", "Rentals", "Setting"],
    colAligns: ["left", "right", "right", "right", "right", "left"],
    style: { head: [], border: [], compact: true },
  });
  for (const { policy, best } of results) {
    table.push([
      policy,
      dollars(best.dollars),
      best.jobs > 0 ? dollars(best.dollars / best.jobs) : "-",
      `${Math.ceil(best.p95WaitMinutes)} min`,
      Math.round(best.rentals),
      best.meetsTarget ? best.setting : `MISSES THE TARGET (${best.setting})`,
    ]);
  }
  return [
    `Simulated: ${counted(jobs, "job")} over ${counted(days, "day")} in the ${world} world, mean of ${counted(seeds, "seed")}.`,
    `The target is to start 95% of jobs within ${waitTargetMinutes} min. A baseline has its best setting, chosen in hindsight.`,
    ...(world === "bids"
      ? [`A bid is assumed to be outbid once in ${counted(scenario.outbidHours, "hour")}.`]
      : []),
    "",
    table.toString(),
    "",
    costAgainstWait(results, waitTargetMinutes),
  ].join("\n");
}
