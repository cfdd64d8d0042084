import type { Constraint } from "@/server/constraints/types";
import type { Actor } from "@/server/core/actor";
import type { Action } from "@/server/db/types";
import type { ReleaseCause } from "@/server/planner/types";

export interface RentRequest {
  kind: "rent";
  count: number;
  /** Rents only this offer. */
  offerId?: number;
  /** The most that each machine may cost. An approval always carries one. */
  maxDollarsPerHour?: number;
  /** The work is near its target or its deadline, so `cheapest` rents on demand. */
  urgent?: boolean;
  /** Makes it a trial rental, which may cost this much in all. */
  trialDollars?: number;
  /** The outdated instances that the rentals are to replace, one each. */
  replaces?: number[];
  /** Counts the attempts, when earlier offers were taken before we could rent them. */
  tries?: number;
}

/**
 * Why the planner asks. `blind` releases an idle machine after demand has long been unknown. `stuck` is a drain that
 * does not end, and `stalled` a worker that finishes nothing but cannot be proved dead. `duplicate` is the second
 * instance of one create, and `storage` a rental that could make Curio forget a storage path. `priority` makes room
 * for a pool of higher priority, and `unproven` leaves a pool only a machine whose launch has yet to do a job.
 */
export type Cause =
  | ReleaseCause
  | "unhealthy"
  | "blind"
  | "stuck"
  | "stalled"
  | "duplicate"
  | "storage"
  | "outbid"
  | "priority"
  | "unproven";

export interface InstanceRequest {
  kind: "stop" | "start" | "reboot" | "drain" | "undrain" | "destroy";
  /** Our own id, not vast.ai's. */
  instanceId: number;
  /** Skips the diagnosis and the drain. It is ignored unless the operator asks. */
  force?: boolean;
  /** Ignored unless the planner asks. */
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
  /** Whose message to the agent led to the request. */
  author?: string;
}

/** The arguments of a drain, as the ledger stores them. */
export interface DrainArgs extends InstanceRequest {
  /** What is to happen once the machine is empty. */
  next?: "stop" | "destroy";
  /** The machine is released only because nothing needs it, so waiting work undoes the drain. */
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

/** The gate's answer, with the ledger rows that record it. `constraint` held back all of the request, or part. */
export type Answer = { message: string; actions: Action[]; constraint?: Constraint } & (
  | { outcome: "admitted" | "awaiting_approval" | "observed" }
  | ({ outcome: "refused" } & Refusal)
);
