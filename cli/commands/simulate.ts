import { Command, Option } from "commander";
import { POLICIES, STANDARD, WORLDS } from "@/sim/benchmark/scenario";
import { numberUpTo } from "../number-option";
import type { SimulateOptions } from "../simulate";

export const simulateCommand = new Command("simulate")
  .description("replay a trace of demand through the planner and other autoscalers, and compare their bills")
  .argument(
    "[trace]",
    "a CSV file of minute,arrivals, or of one job's time a line (default: a generated example)",
  )
  .addOption(
    new Option("--world <name>", "the machines and the market").choices(WORLDS).default(STANDARD.world),
  )
  .addOption(new Option("--policy <name>", "run only this one; hpa is the tuned one").choices(POLICIES))
  .option(
    "--wait-target <minutes>",
    "95% of jobs should start within this; the fast world's default is 15",
    numberUpTo(10_080),
    STANDARD.waitTargetMinutes,
  )
  .option(
    "--wrong-guesses",
    "start the planner from a speed and a start-up time that are wrong by a factor of two",
  )
  .option(
    "--outbid-hours <n>",
    `in the bids world, the mean time until a bid is outbid (default: ${STANDARD.outbidHours})`,
    numberUpTo(10_000),
  )
  .option(
    "--mean-jobs-per-hour <n>",
    "scale the trace to this mean (default: leave it as it is)",
    numberUpTo(100_000),
  )
  .option("--seeds <n>", "how many runs to average", numberUpTo(100, { whole: true }), 3)
  .option(
    "--time-column <name>",
    "the column that says when jobs arrived: dates, Unix times, or seconds from the start",
  )
  .option("--count-column <name>", 'the column that counts jobs, or "none" if each row is one job')
  .addOption(
    new Option("--date-order <order>", "how to read a date such as 01/02/2026").choices(["dmy", "mdy"]),
  )
  .option("--json", "print JSON")
  .action(async (trace: string | undefined, options: SimulateOptions, command: Command) => {
    const { simulate } = await import("../simulate");
    const waitTarget =
      command.getOptionValueSource("waitTarget") === "default" ? undefined : options.waitTarget;
    console.log(await simulate(trace, { ...options, waitTarget }));
  });
