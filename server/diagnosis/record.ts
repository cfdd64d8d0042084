import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { isStarting } from "@/server/db/instance-state";
import type { Diagnosis, Instance } from "@/server/db/types";
import { applyGpu } from "@/server/instances/gpu";
import { saveInstance } from "@/server/instances/save";
import type { Examination } from "./examine";
import { latestDiagnoses } from "./latest";
import { parseGpuPercent } from "./probes/parse";
import { showsIdle } from "./rules/all";
import { ruling } from "./rules/ruling";
import { withProgress } from "./rules/startup";

const OVERTAKEN = ruling(
  "unknown",
  { cause: "overtaken", summary: "It restarted or became ready while it was being looked at." },
  [],
);

/** Stores the finding, and with it the host key, the GPU's use and the progress that were seen. */
export function record(core: Core, request: Diagnosis, examination: Examination): Promise<Diagnosis> {
  const { evidence, report, hostKey } = examination;
  return withFleetLock(core, async (tx) => {
    const stored = await tx.db.diagnosis.findUniqueOrThrow({ where: { id: request.id } });
    if (stored.finishedAt) return stored;

    const instance = await tx.db.instance.findUniqueOrThrow({ where: { id: request.instanceId } });
    const current =
      isSameStart(instance, evidence.instance) && instance.bootedAt <= (request.startedAt ?? evidence.now);
    const gpuPercent = current ? parseGpuPercent(evidence.host?.gpu ?? "") : null;
    const sampled = applyGpu(instance, gpuPercent, evidence.settings, tx.clock.now());
    const pinned = { ...sampled, sshHostKey: instance.sshHostKey ?? hostKey };
    await saveInstance(
      tx,
      instance,
      current && isStarting(instance) ? withProgress(pinned, evidence) : pinned,
    );

    const { open: _, ...found } = current ? examination.ruling : OVERTAKEN;
    const previous = (await latestDiagnoses(tx, [instance.id])).get(instance.id);
    if (found.finding === "failed" && previous?.finding !== "failed") tx.signals.nudge("reconcile");
    return tx.db.diagnosis.update({
      where: { id: request.id },
      data: {
        ...found,
        finishedAt: tx.clock.now(),
        idle: current ? showsIdle(evidence) : null,
        reachable: evidence.host !== null,
        sshError: evidence.sshError,
        explanation: current ? examination.explanation : null,
        measures: current ? evidence.measures : undefined,
        evidence: report,
      },
    });
  });
}

function isSameStart(a: Instance, b: Instance): boolean {
  return Number(a.bootedAt) === Number(b.bootedAt) && Number(a.readyAt) === Number(b.readyAt);
}
