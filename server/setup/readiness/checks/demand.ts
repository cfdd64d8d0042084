import { describeError } from "@/server/core/errors";
import { counted } from "@/server/core/format";
import { demandOf, shareOf } from "@/server/demand/pool-source";
import { SET_A_SOURCE } from "@/server/demand/source";
import type { DemandReading, SourceFinding } from "@/server/demand/types";
import { ownPool, readPools } from "@/server/settings/pools";
import type { Check } from "../check";

export const demand: Check = {
  title: "Demand source",
  async run({ ctx, settings }) {
    const source = demandOf(ctx);
    if (!source) {
      return {
        status: "fail",
        message: "No demand source is set, so the planner has nothing to go by.",
        fix: SET_A_SOURCE,
      };
    }
    // An error here is ignored, because the read below fails in the same way and reports it.
    const inspected = (await source.inspect?.(ctx.clock.now(), settings).catch(() => [])) ?? [];
    const pools = await readPools(ctx);
    let reading: DemandReading;
    try {
      reading = await source.read(ctx.clock.now(), settings, shareOf(ctx, ownPool(ctx, pools), pools));
    } catch (error) {
      const fix = [source.troubleshooting, ...inspected.map((finding) => finding.fix)].join(" ");
      return { status: "fail", message: describeError(error), fix };
    }

    const findings = [
      ...inspected,
      ...(reading.notices ?? []),
      ...blindSpots(reading, settings.worker_command !== null),
    ];
    const running =
      reading.running === null ? ", and does not count those that run" : ` and ${reading.running} running`;
    const summary = `It reports ${counted(reading.pending, "job")} waiting${running}.`;
    if (findings.length === 0) return { status: "pass", message: summary };
    return {
      status: findings.some(({ status }) => status === "fail") ? "fail" : "warn",
      message: [summary, ...findings.map(({ message }) => message)].join(" "),
      fix: [...new Set(findings.map(({ fix }) => fix))].join(" "),
    };
  },
};

function blindSpots({ workers }: DemandReading, supervised: boolean): SourceFinding[] {
  const fix =
    "Report each worker, the jobs that it holds and those it has finished, as docs/custom-demand.md shows.";
  if (workers === null) {
    // A supervisor says when its worker is ready, and when it has ended.
    if (supervised) return [];
    const message = "It lists no workers, so only its GPU shows whether a machine is idle or dead.";
    return [
      { status: "warn", message, fix: "Set `worker_command`, so that a supervisor reports on each worker." },
    ];
  }
  if (workers.every(({ completedLast15m }) => completedLast15m !== null)) return [];
  const message = "It does not count each worker's finished jobs, so no machine's own rate is measured.";
  return [{ status: "warn", message, fix }];
}
