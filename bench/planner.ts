import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Command, Option } from "commander";
import { bestFor, compare, type Trial } from "@/sim/benchmark/compare";
import { type PlannerOptions, planner } from "@/sim/benchmark/policies/planner";
import { type Outcome, runSeeds } from "@/sim/benchmark/run";
import {
  POLICIES,
  type PolicyName,
  type Scenario,
  STANDARD,
  standardScenario,
  WORLDS,
  type WorldName,
} from "@/sim/benchmark/scenario";
import { readTrace } from "@/sim/benchmark/trace/read";
import { wholeJobs } from "@/sim/benchmark/trace/scale";
import { ABLATIONS } from "./support/ablations";

// The tables of docs/contributing/benchmark.md, for a folder of traces.
interface Options {
  world: WorldName[];
  baseline: PolicyName[];
  waitTarget?: number;
  mean?: number;
  wrongGuesses?: boolean;
  outbidHours: number;
  seeds: number;
  reversed?: boolean;
  features?: boolean;
  cache?: string;
}

const command = new Command("npm run bench -- planner")
  .argument("<folder>", "every .csv file in it is a trace")
  .addOption(new Option("--world <names...>").choices(WORLDS).default(WORLDS))
  .addOption(new Option("--baseline <names...>").choices(POLICIES.slice(1)).default(["hpa"]))
  .option("--wait-target <minutes>", "for 95% of jobs (default: the world's)", Number)
  .option(
    "--mean <jobs>",
    "the hourly mean that each trace is scaled to (default: four machines' work)",
    Number,
  )
  .option("--wrong-guesses", "start the planner from first guesses that are wrong by a factor of two")
  .option(
    "--outbid-hours <n>",
    "the mean time until a bid is outbid, in the bids world",
    Number,
    STANDARD.outbidHours,
  )
  .option("--seeds <n>", "how many runs to average", Number, 3)
  .option("--reversed", "play each trace backwards")
  .option("--features", "compare with the planner less one feature, in place of the baselines")
  .option("--cache <folder>", "keep the baselines' results here; empty it when a trace or the worlds change")
  .parse();
const options = command.opts<Options>();
const [folder = ""] = command.args;

const traces = readdirSync(folder)
  .filter((file) => file.endsWith(".csv"))
  .map((file) => {
    const arrivals = readTrace(readFileSync(join(folder, file)));
    if (options.reversed) arrivals.reverse();
    return { name: basename(file, ".csv"), arrivals };
  });
if (traces.length === 0) command.error(`There is no .csv file in ${folder}.`);

let slowestSeconds = 0;

function runPlanner(scenario: Scenario, variant?: PlannerOptions): Outcome {
  const before = process.cpuUsage();
  const outcome = runSeeds(
    scenario,
    planner({ wrongGuesses: options.wrongGuesses, ...variant }),
    options.seeds,
  );
  const { user, system } = process.cpuUsage(before);
  slowestSeconds = Math.max(slowestSeconds, (user + system) / 1e6 / options.seeds);
  return outcome;
}

function runBaseline(policy: PolicyName, scenario: Scenario, trace: string): Outcome {
  const { cache, seeds, mean, reversed } = options;
  const key = [
    trace,
    reversed ? "reversed" : "forward",
    mean ?? "standard",
    scenario.world === "bids" ? `bids${scenario.outbidHours}` : scenario.world,
    policy,
    seeds,
  ].join("-");
  const path = cache && join(cache, `${key}.json`);
  const trials: Trial[] =
    path && existsSync(path)
      ? JSON.parse(readFileSync(path, "utf8"))
      : compare(scenario, { policies: [policy], seeds }).flatMap((result) => result.trials);
  if (cache && path) {
    mkdirSync(cache, { recursive: true });
    writeFileSync(path, JSON.stringify(trials));
  }
  return bestFor(scenario.waitTargetMinutes, trials);
}

function geometricMean(outcomes: Outcome[]): number {
  return Math.exp(outcomes.reduce((total, { dollars }) => total + Math.log(dollars), 0) / outcomes.length);
}

function printRow(cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

function report(name: string, outcomes: Outcome[], planned: Outcome[], targetMinutes: number): void {
  const cells = outcomes.map(
    ({ dollars, p95WaitMinutes: wait }) =>
      `${dollars.toFixed(0)} (${wait > targetMinutes ? `**${Math.ceil(wait)}**` : Math.ceil(wait)})`,
  );
  const mean = geometricMean(outcomes);
  printRow([name, ...cells, mean.toFixed(0), (geometricMean(planned) / mean).toFixed(3)]);
}

console.log(
  `Simulated dollars (p95 wait in minutes; bold misses the target), mean of ${options.seeds} seeds`,
);
for (const world of options.world) {
  const standard = standardScenario(world, []);
  const waitTargetMinutes = options.waitTarget ?? standard.waitTargetMinutes;
  const scenarioOf = (arrivals: number[]): Scenario => ({
    ...standard,
    arrivals: wholeJobs(arrivals, options.mean ?? 4 * standard.jobsPerHour),
    waitTargetMinutes,
    outbidHours: options.outbidHours,
  });
  console.log();
  printRow([world, ...traces.map(({ name }) => name), "Mean", "Planner ÷ this"]);
  printRow(["---", ...traces.map(() => "--:"), "--:", "--:"]);
  const planned = traces.map(({ arrivals }) => runPlanner(scenarioOf(arrivals)));
  report("planner", planned, planned, waitTargetMinutes);
  if (world === "bids") {
    const onDemand = traces.map(({ arrivals }) =>
      runPlanner(scenarioOf(arrivals), { rentalType: "on_demand" }),
    );
    report("planner on demand", onDemand, planned, waitTargetMinutes);
  }
  if (options.features) {
    for (const [feature, variant] of Object.entries(ABLATIONS[world] ?? {}))
      report(
        `without ${feature}`,
        traces.map(({ arrivals }) => runPlanner(scenarioOf(arrivals), variant)),
        planned,
        waitTargetMinutes,
      );
  } else {
    for (const policy of options.baseline)
      report(
        policy,
        traces.map(({ name, arrivals }) => runBaseline(policy, scenarioOf(arrivals), name)),
        planned,
        waitTargetMinutes,
      );
  }
  const causes = Object.keys(planned[0]?.bill ?? {}) as (keyof Outcome["bill"])[];
  const spent = (cause: keyof Outcome["bill"]): number =>
    planned.reduce((total, { bill }) => total + bill[cause], 0) / planned.length;
  console.log(
    `\nThe planner's average bill: ${causes.map((cause) => `${cause} $${spent(cause).toFixed(0)}`).join(", ")}`,
  );
}
console.log(`\nThe slowest trace took the planner ${slowestSeconds.toFixed(1)} s of CPU a run.`);
