import { type ChildProcess, fork } from "node:child_process";
import { availableParallelism } from "node:os";
import { Command, InvalidArgumentError } from "commander";
import { counted } from "@/server/core/format";
import { describeFailure } from "./report";
import { drawScenario } from "./scenario";
import type { Order, Result } from "./soak-worker";
import { FAULT_NAMES } from "./weather/catalogue";
import { INTERRUPTION_NAMES } from "./weather/interruptions";

const GOAL = { ticks: 100_000, rentals: 10_000 };

/** So many failures have a common cause, and more would only bury it. */
const MAX_FAILURES = 25;

type Goal = Partial<Record<"ticks" | "rentals" | "days", number>>;

function positive(text: string): number {
  const value = Number(text);
  if (!(value > 0 && Number.isFinite(value))) throw new InvalidArgumentError("Expected a number above 0.");
  return value;
}

const { firstSeed, hours, seed, processes, minutes, ...asked } = new Command("soak")
  .description(
    `Run the real jobs against a simulated world full of faults, and check the rules at every step. With no goal given, it goes on until ${GOAL.ticks} ticks and ${GOAL.rentals} rentals.`,
  )
  .option("--ticks <n>", "go on until this many ticks", positive)
  .option("--rentals <n>", "go on until this many rentals", positive)
  .option("--days <n>", "go on until this many simulated fleet-days", positive)
  .option("--minutes <n>", "begin no episode after this much real time", positive)
  .option("--processes <n>", "how many episodes run at once", positive, availableParallelism())
  .option("--first-seed <n>", "the first of the consecutive seeds", positive, 1)
  .option("--hours <n>", "how long each episode's faults last", positive, 6)
  .option("--seed <n>", "replay this one episode, and print its whole story", positive)
  .parse()
  .opts<Goal & { firstSeed: number; hours: number; seed?: number; processes: number; minutes?: number }>();

function startWorker(): ChildProcess {
  return fork(new URL("./soak-worker.ts", import.meta.url));
}

function runIn(worker: ChildProcess, order: Order): Promise<Result> {
  return new Promise((resolve, reject) => {
    const died = (): void => reject(new Error(`The process died at seed ${order.seed}.`));
    worker.once("exit", died).once("message", (result: Result) => {
      worker.off("exit", died);
      resolve(result);
    });
    worker.send(order);
  });
}

async function replay(order: Order): Promise<boolean> {
  const worker = startWorker();
  const { story, violations, digest } = await runIn(worker, order);
  worker.disconnect();
  console.log([JSON.stringify(drawScenario(order.seed, hours)), ...story, ...violations].join("\n"));
  console.log(`Seed ${order.seed}: ${counted(violations.length, "violation")}, digest ${digest}`);
  return violations.length === 0;
}

const results: Result[] = [];
const failedSeeds: number[] = [];
let nextSeed = firstSeed;

function total(figure: (result: Result) => number): number {
  return results.reduce((sum, result) => sum + figure(result), 0);
}

function isOver(): boolean {
  const goals = Object.entries(Object.keys(asked).length > 0 ? asked : GOAL) as [keyof Goal, number][];
  const outOfTime = minutes !== undefined && process.uptime() >= minutes * 60;
  return (
    outOfTime ||
    failedSeeds.length >= MAX_FAILURES ||
    goals.every(([figure, goal]) => total((result) => result[figure]) >= goal)
  );
}

/** Takes one seed after another, whatever becomes of each. */
async function runEpisodes(): Promise<void> {
  let worker = startWorker();
  while (!isOver()) {
    const order = { seed: nextSeed++, hours };
    const result = await runIn(worker, order).catch((error: Error) => console.log(error.message));
    if (!result || result.violations.length > 0) failedSeeds.push(order.seed);
    if (!result) {
      if (results.length === 0) return;
      worker = startWorker();
      continue;
    }
    if (result.violations.length > 0) console.log(describeFailure(result, hours));
    results.push({ ...result, story: [] });
    console.error(
      `seed ${order.seed}: ${result.ticks} ticks in ${result.cpuSeconds.toFixed(1)} CPU seconds, digest ${result.digest}; ${total(({ ticks }) => ticks)} ticks and ${total(({ rentals }) => rentals)} rentals so far`,
    );
  }
  worker.disconnect();
}

async function soak(): Promise<boolean> {
  await Promise.all(Array.from({ length: Math.ceil(processes) }, runEpisodes));
  const rounded = (figure: (result: Result) => number): number => Math.round(total(figure));
  const names = [...FAULT_NAMES, ...INTERRUPTION_NAMES];
  console.table(
    Object.fromEntries(names.map((name) => [name, { hits: total(({ hits }) => hits[name] ?? 0) }])),
  );
  console.table({
    ticks: total(({ ticks }) => ticks),
    "of those, at the 20-second tick": total(({ realTicks }) => realTicks),
    rentals: total(({ rentals }) => rentals),
    "machine-hours": rounded(({ machineHours }) => machineHours),
    "simulated fleet-days": rounded(({ days }) => days),
    "of those, with a machine billing": rounded(({ billingDays }) => billingDays),
    "the model's tool calls": total(({ toolCalls }) => toolCalls),
    "CPU seconds": rounded(({ cpuSeconds }) => cpuSeconds),
    "real seconds": Math.round(process.uptime()),
    episodes: nextSeed - firstSeed,
    "failed episodes": failedSeeds.length,
  });
  if (failedSeeds.length > 0) console.log(`Failed seeds: ${failedSeeds.sort((a, b) => a - b).join(" ")}`);
  return failedSeeds.length === 0;
}

const passed = await (seed === undefined ? soak() : replay({ seed, hours }));
process.exitCode = passed ? 0 : 1;
