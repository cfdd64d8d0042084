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
  /** Which offer this is, when the ones before it were taken. */
  tries?: number;
}

/**
 * Why the planner asks. `blind` is rule 2's release of idle machines; `stuck`, a drain that does not end;
 * `stalled`, a worker that finishes nothing and cannot be proved dead; `duplicate`, the second instance of one create;
 * `storage`, a rental that could make Curio forget a storage path.
 */
export type Cause = ReleaseCause | "unhealthy" | "blind" | "stuck" | "stalled" | "duplicate" | "storage";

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

/** What a drain in the ledger was asked as. */
export interface DrainArgs extends InstanceRequest {
  /** What is to happen once the machine is empty. */
  next?: "stop" | "destroy";
  /** It goes only because nothing needs it, so waiting work calls it back (rule 3). */
  surplus?: boolean;
}

/**
 * Authority that a request inherits from an earlier action. An `approval` answers the guards that would ask the
 * operator; a `follow_up` finishes or cleans up after a decision that has already passed the gate.
 */
export interface Mandate {
  kind: "approval" | "follow_up";
  parentId: number | null;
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
