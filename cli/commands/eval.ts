import { Command } from "commander";
import type { EvalOptions } from "../eval";
import { numberUpTo } from "../number-option";

const whole = numberUpTo(1_000_000, { whole: true });

export const evalCommand = new Command("eval")
  .description("find out whether the configured model is fit to be the agent, in a simulated world")
  .argument("[incidents...]", "play only these (default: all)")
  .option("--repeat <n>", "play each incident this many times", numberUpTo(100, { whole: true }), 1)
  .option("--out <folder>", "where to keep the transcripts (default: a new folder in this one)")
  .option("--context-tokens <n>", "your context_tokens, if you have changed it", whole)
  .option("--max-reply-tokens <n>", "your max_reply_tokens, if you have changed it", whole)
  .option("--max-seconds-per-run <n>", "your max_seconds_per_run, if you have changed it", numberUpTo(3_600))
  .option("--json", "print JSON")
  .action(async (incidents: string[], options: EvalOptions) => {
    const { evaluate } = await import("../eval");
    if (!(await evaluate(incidents, options))) process.exitCode = 1;
  });
