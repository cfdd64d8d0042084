import { isStarting } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import type { BriefDiagnosis } from "@/server/health/condition";
import { markReady } from "./lifecycle";

/** What a fresh diagnosis settles about a start-up, where the queue has said nothing. */
export function applyFinding(instance: Instance, { finding }: BriefDiagnosis, now: Date): Instance {
  if (!isStarting(instance)) return instance;
  if (finding === "healthy" && instance.workerId === null && !instance.supervised)
    return markReady(instance, now);
  if (instance.firstReadyAt !== null || instance.rentedBy === null) return instance;
  return { ...instance, startOutcome: finding === "failed" ? (instance.startOutcome ?? "dud") : null };
}
