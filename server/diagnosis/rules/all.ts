import { failedBenchmark, isOutbid } from "@/server/db/instance-state";
import { gpuIdleMinutes } from "@/server/instances/gpu";
import { mayHaveDestroyedItself } from "@/server/instances/unattended";
import { isHalted } from "@/server/providers/status";
import { benchmarkLine } from "../evidence/report";
import type { Evidence } from "../evidence/types";
import { ruleOnContainer } from "./container";
import { type Ruling, ruling } from "./ruling";
import { ruleOnCompleting, ruleOnService } from "./service";
import { ruleOnStartup } from "./startup";
import { ruleOnSupervisor } from "./supervisor";
import { underBrokenTunnel } from "./tunnel";

const WORKER_IS_DOWN = ["onstart_failed", "missing_program", "awaiting_tunnels", "restarting", "ended"];

const IDLE_GPU_MINUTES = 10;

/** Turns evidence into a finding. It is pure, and the first rule that returns a ruling decides. */
export function ruleOn(evidence: Evidence): Ruling {
  return (
    ruleOnRecords(evidence) ??
    ruleOnCompleting(evidence) ??
    ruleOnContainer(evidence) ??
    underBrokenTunnel(evidence, ruleOnWorker(evidence))
  );
}

function ruleOnWorker(evidence: Evidence): Ruling {
  return (
    ruleOnSupervisor(evidence) ??
    (evidence.instance.readyAt === null ? ruleOnStartup(evidence) : ruleOnService(evidence))
  );
}

/** Whether the machine itself shows no work in hand; null when that cannot be seen. */
export function showsIdle(evidence: Evidence): boolean | null {
  const { vast, status, movement, missingProcesses, measures, settings, supervisor, instance, now } =
    evidence;
  if (supervisor && WORKER_IS_DOWN.includes(supervisor.state)) return true;
  // A gap between two jobs is not idleness.
  if (status) return !status.hasWork && !movement.moving;
  if (vast && isHalted(vast)) return true;
  // Curio's proofs have long stretches that need no GPU, and only a supervisor would let one finish.
  const gpuTells = instance.supervised || settings.workload === "generic";
  if (gpuTells && (gpuIdleMinutes(instance, now) ?? 0) >= IDLE_GPU_MINUTES) return true;
  return measures.sawWorker && missingProcesses?.length === settings.worker_processes.length ? true : null;
}

function ruleOnRecords({ instance, now }: Evidence): Ruling | null {
  const unknown = (cause: string, summary: string): Ruling => ruling("unknown", { cause, summary }, []);
  if (!instance.managed)
    return unknown("not_ours", "It is not ours, so it was not touched. Adopt it to look inside.");
  if (instance.state === "destroying" || instance.state === "gone")
    return unknown("released", "It has been released.");
  if (instance.stoppedByUs) return unknown("stopped", "It is stopped, as we asked.");
  if (isOutbid(instance)) return unknown("outbid", "It was outbid, which is no fault of its host.");
  if (mayHaveDestroyedItself(instance, now))
    return unknown("unattended", "vast.ai no longer lists it, and it was due to destroy itself, unattended.");
  if (!failedBenchmark(instance)) return null;

  const slow = { cause: "slow_benchmark", summary: "Its benchmark is under the minimum rate." };
  return ruling("failed", slow, [benchmarkLine(instance)]);
}
