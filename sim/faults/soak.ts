import { Command, InvalidArgumentError } from "commander";
import { counted } from "@/server/core/format";
import { optimiseWasmSparingly } from "@/server/db/wasm";
import { openEpisodeDatabase } from "./database";
import { type Outcome, runEpisode } from "./episode";
import { describeFailure } from "./report";
import { drawScenario } from "./scenario";
import { FAULT_NAMES } from "./weather/catalogue";

function positive(text: string): number {
  const value = Number(text);
  if (!(value > 0 && Number.isFinite(value))) throw new InvalidArgumentError("Expected a number above 0.");
  return value;
}

const options = new Command("soak")
  .description(
    "Run the real jobs against a simulated world full of faults, and check the twelve rules at every step.",
  )
  .option("--days <n>", "stop after this many simulated fleet-days", positive, 1_000)
  .option("--first-seed <n>", "the first of the consecutive seeds", positive, 1)
  .option("--hours <n>", "how long each episode's faults last", positive, 336)
  .option("--seed <n>", "replay this one episode, and print its whole story", positive)
  .parse()
  .opts<{ days: number; firstSeed: number; hours: number; seed?: number }>();

optimiseWasmSparingly();
const database = await openEpisodeDatabase();

async function replay(seed: number): Promise<boolean> {
  const scenario = drawScenario(seed, options.hours);
  const outcome = await runEpisode(database, seed, scenario);
  console.log([JSON.stringify(scenario), ...outcome.story, ...outcome.violations].join("\n"));
  console.log(`Seed ${seed}: ${counted(outcome.violations.length, "violation")}, digest ${outcome.digest}`);
  return outcome.violations.length === 0;
}

function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return Math.round((user + system) / 1e6);
}

async function soak(): Promise<boolean> {
  const outcomes: Omit<Outcome, "story">[] = [];
  const total = (figure: (outcome: Omit<Outcome, "story">) => number): number =>
    Math.round(outcomes.reduce((sum, outcome) => sum + figure(outcome), 0));

  for (let seed = options.firstSeed; total(({ days }) => days) < options.days; seed++) {
    const { story, ...outcome } = await runEpisode(database, seed, drawScenario(seed, options.hours));
    outcomes.push(outcome);
    if (outcome.violations.length > 0) console.log(describeFailure({ ...outcome, story }, options.hours));
    console.error(
      `seed ${seed}: ${outcome.ticks} ticks, digest ${outcome.digest}; ${total(({ days }) => days)} of ${options.days} fleet-days, ${cpuSeconds()} CPU seconds`,
    );
  }

  const failed = outcomes.filter(({ violations }) => violations.length > 0);
  console.table(
    Object.fromEntries(FAULT_NAMES.map((name) => [name, { hits: total(({ hits }) => hits[name] ?? 0) }])),
  );
  console.table({
    "simulated fleet-days": total(({ days }) => days),
    "of those, with a machine billing": total(({ billingDays }) => billingDays),
    episodes: outcomes.length,
    ticks: total(({ ticks }) => ticks),
    rentals: total(({ rentals }) => rentals),
    "machine-hours": total(({ machineHours }) => machineHours),
    "the model's tool calls": total(({ toolCalls }) => toolCalls),
    "CPU seconds": cpuSeconds(),
    "failed episodes": failed.length,
  });
  if (failed.length > 0) console.log(`Failed seeds: ${failed.map(({ seed }) => seed).join(" ")}`);
  return failed.length === 0;
}

const passed = await (options.seed === undefined ? soak() : replay(options.seed));
await database.close();
process.exitCode = passed ? 0 : 1;
