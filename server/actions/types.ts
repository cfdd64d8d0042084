import type { Actor } from "@/server/core/actor";
import type { Action } from "@/server/db/types";
import type { ReleaseCause } from "@/server/planner/types";

export interface RentRequest {
  kind: "rent";
  count: number;
  /** This offer and no other. */
  offerId?: number;
  /** The most that each machine may cost. An approval always carries one. */
  maxDollarsPerHour?: number;
  /** Makes it a trial rental, which may cost this much in all. */
  trialDollars?: number;
}

/** Why the planner lets a machine go. `blind` is rule 2's release of idle machines. */
export type Cause = ReleaseCause | "unhealthy" | "blind" | "trial";

export interface InstanceRequest {
  kind: "stop" | "start" | "reboot" | "drain" | "undrain" | "destroy";
  /** Our own id, not vast.ai's. */
  instanceId: number;
  /** Skips the diagnosis and the drain. Heeded from the operator alone. */
  force?: boolean;
  /** Heeded from the planner alone. */
  cause?: Cause;
}

export interface CapacityRequest {
  kind: "set_capacity";
  minInstances?: number;
  maxInstances?: number;
  minutes: number;
}

export type ActionRequest = RentRequest | InstanceRequest | CapacityRequest;

export interface Asker {
  actor: Actor;
  reason: string;
  runId?: number;
}

export interface Refusal {
  /** The HTTP status that fits, such as 428. */
  status: number;
  code: string;
  /** Says what to do next. */
  message: string;
}

/** The gate's answer, with the ledger rows that record it. */
export type Answer =
  | { outcome: "admitted" | "awaiting_approval" | "observed"; message: string; actions: Action[] }
  | ({ outcome: "refused"; actions: Action[] } & Refusal);
