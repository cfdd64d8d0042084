import { InvalidArgumentError } from "commander";
import { apiCommand } from "../options";
import type { StopAllOptions } from "../stop-all";

const PATIENCE_SECONDS = 60;

function seconds(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("It must be a number of seconds above zero.");
}

export const stopAllCommand = apiCommand("stop-all")
  .description("pause, destroy every machine of ours, and wait until vast.ai confirms it")
  .option("--drain", "let machines finish the jobs that they hold, for up to 45 minutes")
  .option("-y, --yes", "do not ask first")
  .option("--timeout <seconds>", "give up after this long without progress", seconds, PATIENCE_SECONDS)
  .action(async (options: StopAllOptions) => {
    const { stopEverything } = await import("../stop-all");
    if (!(await stopEverything(options))) process.exitCode = 1;
  });
