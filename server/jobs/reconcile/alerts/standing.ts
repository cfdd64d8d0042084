import type { Refusal } from "@/server/actions/types";
import type { AlertKind } from "@/server/alerts/kinds";
import type { AlertInput } from "@/server/alerts/raise";
import type { Action, Instance } from "@/server/db/types";
import type { DemandFlags } from "@/server/demand/flags";
import type { StartupLimits } from "@/server/health/deadlines";
import type { LaunchSettings } from "@/server/instances/launch";
import type { FoundOffers } from "@/server/market/offers";
import type { Books } from "@/server/money/budget";
import type { Runway } from "@/server/money/runway";
import type { Rollout } from "@/server/pools/rollout";
import type { Settings } from "@/server/settings/schema";
import type { Scaling } from "../scale";
import type { Tick } from "../tick";
import type { Condition } from "./conditions";

export type AlertSettings = StartupLimits &
  LaunchSettings &
  Pick<
    Settings,
    | "autonomy"
    | "paused"
    | "tick_seconds"
    | "offer_filter"
    | "low_credit_hours"
    | "wait_target_minutes"
    | "wait_target_minutes_by_type"
  >;

/** How the whole fleet stands at the end of a tick. */
export interface Account {
  /** The tick of the pool `default`, whose settings are the top-level ones. */
  tick: Tick<AlertSettings>;
  /** Null with one pool, whose own books are the fleet's. */
  books: Books | null;
  /** As they stand after the tick's requests. */
  instances: Instance[];
  /** Some pool that has machines can release them now. */
  canDrain: boolean;
  runway: Runway;
  /** False during a pause in which a breached cap raises an alert but releases nothing. */
  capsHold: boolean;
  /** What a second installation with our label has rented, until the operator resumes. */
  twinRentals: Pick<Instance, "vastId">[];
}

/** How one pool stands at the end of a tick. */
export interface Standing extends Pick<Account, "capsHold"> {
  tick: Tick<AlertSettings>;
  scaling: Scaling;
  instances: Instance[];
  /** The instances that are starting and are not overdue. */
  starting: Instance[];
  approvals: Action[];
  flags: DemandFlags;
  search: Pick<FoundOffers, "error" | "pausedUntilMs">;
  /** `heldUp` is the gate's refusal, when it keeps every outdated machine from being replaced. */
  rollout: Rollout & { heldUp: Refusal | null };
  /** For how long a condition has held without a break, counting this tick; negative when it does not hold. */
  minutesHeld(key: Condition, holds: boolean): number;
  heldBefore(key: Condition): boolean;
}

/** Builds an alert. Only one of a kind is open at a time, unless each is given its own key. */
export function alert(
  kind: AlertKind,
  severity: AlertInput["severity"],
  title: string,
  detail: string,
  key: string = kind,
): AlertInput {
  return { key, kind, severity, title, detail };
}

/** Lists ids for a message, as in "9001, 9002 and 3 more". */
export function listIds(instances: readonly Pick<Instance, "vastId">[]): string {
  const shown = instances.slice(0, 8).map(({ vastId }) => vastId ?? "unlisted");
  return (
    shown.join(", ") + (instances.length > shown.length ? ` and ${instances.length - shown.length} more` : "")
  );
}
