import { createReadStream } from "node:fs";
import { join } from "node:path";
import { Presets, SingleBar } from "cli-progress";
import { describeError } from "@/server/core/errors";
import { PACKAGE_ROOT } from "@/server/core/package";
import { compare } from "@/sim/benchmark/compare";
import { jsonReport, textReport } from "@/sim/benchmark/report";
import { POLICIES, type PolicyName, standardScenario, type WorldName } from "@/sim/benchmark/scenario";
import { readTrace, refuseIfTooLarge, type TraceOptions } from "@/sim/benchmark/trace/read";
import { wholeJobs } from "@/sim/benchmark/trace/scale";

export interface SimulateOptions extends TraceOptions {
  world: WorldName;
  policy?: PolicyName;
  waitTarget?: number;
  wrongGuesses?: boolean;
  meanJobsPerHour?: number;
  outbidHours?: number;
  seeds: number;
  json?: boolean;
}

const EXAMPLE_TRACE = join(PACKAGE_ROOT, "examples/traces/generated.csv");

const FILE_ERRORS: Record<string, string> = {
  ENOENT: "There is no such file.",
  EISDIR: "It is a folder, not a file.",
  EACCES: "You may not read it.",
};

export async function simulate(path: string | undefined, options: SimulateOptions): Promise<string> {
  if (!path) console.error("No trace was given, so this is the generated example, not measured demand.");
  const arrivals = wholeJobs(await loadTrace(path ?? EXAMPLE_TRACE, options), options.meanJobsPerHour);
  const scenario = standardScenario(options.world, arrivals);
  scenario.waitTargetMinutes = options.waitTarget ?? scenario.waitTargetMinutes;
  scenario.outbidHours = options.outbidHours ?? scenario.outbidHours;

  // The progress bar is drawn on stderr, and only when that is a terminal.
  const bar = new SingleBar(
    { format: "{bar} {percentage}% {policy}", clearOnComplete: true, linewrap: true },
    Presets.shades_classic,
  );
  bar.start(1, 0, { policy: "" });
  try {
    const { policy, seeds, wrongGuesses } = options;
    const results = compare(scenario, {
      policies: policy ? [policy] : POLICIES,
      seeds,
      planner: { wrongGuesses },
      onProgress: (share, name) => bar.update(share, { policy: name }),
    });
    return options.json
      ? JSON.stringify(jsonReport(scenario, seeds, results), null, 2)
      : textReport(scenario, seeds, results);
  } finally {
    bar.stop();
  }
}

/** Read in pieces, so that a pipe with no end is refused like a file that is too large. */
async function loadTrace(path: string, options: TraceOptions): Promise<number[]> {
  try {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of createReadStream(path)) {
      bytes += chunk.length;
      refuseIfTooLarge(bytes);
      chunks.push(chunk);
    }
    return readTrace(Buffer.concat(chunks), options);
  } catch (error) {
    const cause = FILE_ERRORS[(error as NodeJS.ErrnoException).code ?? ""] ?? describeError(error);
    throw new Error(`Cannot read the trace ${path}. ${cause}`);
  }
}
