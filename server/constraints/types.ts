/** A cap on instances that is full, or has been passed. `pool` is null for a cap of the whole fleet. */
export interface InstanceCap {
  kind: "instance_cap";
  pool: string | null;
  value: number;
  inUse: number;
}

/** A cap on spending that pays for no further machine, or has been passed. */
export interface SpendingCap {
  kind: "spending_cap";
  pool: string | null;
  setting: "max_dollars_per_hour" | "max_dollars_per_day" | "max_dollars_per_month";
  value: number;
  /** What the machines under the cap cost now, and the most that it lets them cost. */
  dollarsPerHour: number;
  allowedDollarsPerHour: number;
  /** What the machine that was refused would add. */
  addedDollarsPerHour?: number;
  /** What is left of a day's or a month's cap, and when the next one begins. Null for the hourly cap. */
  period: { leftDollars: number; endsAtMs: number } | null;
}

export type Cap = InstanceCap | SpendingCap;

/** The fleet's caps give a pool fewer machines than it wants. */
export interface PoolShare {
  kind: "pool_share";
  pool: string;
  cap: Cap;
  /** How many more machines the pool wants. */
  machines: number;
  /** The other pools that have the room, largest first. */
  roomHeldBy: string[];
  /** Machines that are being released will leave it some of that room. */
  makingRoom: boolean;
}

/** Rentals are slowed after failures. `untilMs` is the next try, and null while a machine is on test. */
export type Brake = { pool: string; untilMs: number | null } & (
  | { kind: "failed_starts" | "deaths"; count: number }
  | { kind: "common_cause" | "rentals_refused"; detail: string }
);

/** What keeps Fleetwarden from doing what the work calls for. Only `explain` puts one into words. */
export type Constraint =
  | Cap
  | PoolShare
  | Brake
  | { kind: "paused" | "observe" | "agent_scaling" | "no_credit" | "fleet_unknown" }
  | { kind: "no_worker_image" | "demand_unknown"; pool: string }
  | { kind: "approval" | "rejected"; pool: string; actionId: number; untilMs: number }
  | { kind: "capacity_set"; pool: string; value: number; inUse: number; untilMs: number }
  | { kind: "gather_work"; pool: string; untilMs: number }
  | { kind: "no_offers"; pool: string; detail: string }
  | { kind: "unproven_launch"; pool: string; image: string | null; failure: string | null }
  /** Any other refusal, in the gate's own words. */
  | { kind: "refused"; pool: string; detail: string };

/** Whether a limit on the size or the cost of the fleet binds, and nothing is under way that would make room. */
export function isCap(constraint: Constraint): boolean {
  if (constraint.kind === "pool_share") return !constraint.makingRoom;
  return ["instance_cap", "spending_cap", "capacity_set"].includes(constraint.kind);
}
