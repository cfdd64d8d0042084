import { InvalidArgumentError } from "commander";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { LogsOptions } from "../logs";
import { apiCommand, parseId } from "../options";

const UNIT_MS: Record<string, number> = { s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS };

function parseSince(text: string): string {
  const [, amount, unit = ""] = /^(\d{1,5}(?:\.\d+)?)([smhd])$/.exec(text) ?? [];
  const ageMs = Number(amount) * (UNIT_MS[unit] ?? Number.NaN);
  const timeMs = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Date.now() - ageMs;
  if (!Number.isNaN(timeMs)) return new Date(timeMs).toISOString();
  throw new InvalidArgumentError("It must be an age such as 90s, 10m or 2h, or a time in ISO 8601.");
}

export const logsCommand = apiCommand("logs")
  .description("print what a machine's worker has logged, also after the machine is gone")
  .argument("<id>", "its vast.ai id", parseId)
  .option("-f, --follow", "go on printing new lines until the machine is gone")
  .option("--since <when>", "only what arrived after an age such as 10m, or a time", parseSince)
  .option("-n, --lines <count>", "how many of the last lines to begin with (default: 500)", parseId)
  .option("--search <text>", "only lines with this text, in any case")
  .option("--source <name>", "only this log")
  .action(async (id: number, options: LogsOptions) => {
    const { showLogs } = await import("../logs");
    await showLogs(id, options);
  });
