import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { NOT_GONE } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import type { QueueWorker } from "@/server/demand/types";
import { dialect } from "@/server/providers/dialect";
import { instanceByVastId, nameOf } from "./lookup";
import { saveInstance } from "./save";

type Identity = Pick<Instance, "id" | "vastId" | "label" | "pinnedWorkerId">;

export interface Matches {
  byInstanceId: Map<number, QueueWorker>;
  /** The workers that belong to none of the instances. */
  others: QueueWorker[];
}

/** Pairs instances with the queue's workers by name, or as the operator has pinned them. */
export function matchWorkers(instances: readonly Identity[], workers: readonly QueueWorker[]): Matches {
  const byPin = new Map<string, number>();
  const byName = new Map<string, number>();
  for (const { id, vastId, label, pinnedWorkerId } of instances) {
    if (pinnedWorkerId !== null) byPin.set(pinnedWorkerId, id);
    if (label !== null) byName.set(label, id);
    if (vastId !== null) byName.set(String(vastId), id).set(dialect.containerName(vastId), id);
  }

  const matches: Matches = { byInstanceId: new Map(), others: [] };
  for (const worker of workers) {
    const instanceId = byPin.get(worker.id) ?? byName.get(worker.name ?? worker.id);
    if (instanceId === undefined) {
      matches.others.push(worker);
      continue;
    }
    // A restarted worker may be listed twice for a while. Keep the row that is alive and holds the most jobs.
    const rival = matches.byInstanceId.get(instanceId);
    if (!rival || liveliness(worker) >= liveliness(rival)) matches.byInstanceId.set(instanceId, worker);
  }
  return matches;
}

function liveliness(worker: QueueWorker): number {
  return worker.alive ? 1 + (worker.jobsHeld ?? 0) : 0;
}

/** Matches an instance to a worker by hand, or with null goes back to matching by name. */
export function pinWorker(core: Core, vastId: number, workerId: string | null): Promise<Instance> {
  return withFleetLock(core, async (tx) => {
    const instance = await instanceByVastId(tx, vastId);
    const rival =
      workerId !== null &&
      (await tx.db.instance.findFirst({
        where: {
          id: { not: instance.id },
          state: NOT_GONE,
          OR: [{ workerId }, { pinnedWorkerId: workerId }],
        },
      }));
    if (rival) throw new Problem(409, "worker_taken", `That worker is already matched to ${nameOf(rival)}.`);

    tx.signals.nudge("reconcile");
    const unmatched = { workerId: null, workerAlive: null, jobsHeld: null, emptyReadings: 0 };
    return saveInstance(tx, instance, { ...instance, ...unmatched, pinnedWorkerId: workerId });
  });
}
