import type { Action, AgentRun, Alert, Ban, Instance } from "@/server/db/types";
import type { Settings } from "@/server/settings/schema";
import { runningDollarsPerHour } from "@/sim/world/billing";
import type { RentalEvent } from "@/sim/world/state";
import type { World } from "@/sim/world/world";
import type { Books, Send } from "../books";
import type { ModelRequest } from "../messages";
import type { PoolBooks } from "../pool-books";
import type { FaultName } from "../weather/catalogue";

/** A request that the gate let through, read from the ledger. */
export interface Decision {
  row: Action;
  /** What it is meant to end in: a drain on the way to a destroy is a destroy. */
  intent: Action["kind"];
  cause: string | undefined;
  /**
   * `own` is the planner's or the agent's decision, made without approval. `follow-up` completes an earlier decision,
   * and `clean-up` destroys what a rental or a destroy left behind.
   */
  authority: "own" | "operator" | "approval" | "follow-up" | "clean-up";
  madeAtMs: number;
  /** The settings in force when it was made. */
  settings: Settings;
  /** When the step in which it was made ended. */
  toMs: number;
}

/**
 * One tick, as the rules see it. The world's books say what is true, and the product's rows are checked against them.
 */
export interface Step {
  fromMs: number;
  toMs: number;
  world: World;
  books: Books;
  /** As the operator set them. */
  settings: Settings;
  /** Every setting that has been in force lately: a call may leave a while after it was decided. */
  recentSettings: Settings[];
  /** Deadlines and ages mean little for a while after the clock has jumped. */
  clockIsSuspect: boolean;
  /** For how long the fleet has been over a cap, with the product free to act all the while. */
  overCap: { sinceMs: number; ticks: number };
  /** No process died or had a rival. */
  undisturbed: boolean;
  /** Besides that, no fault came between the product and the world. */
  unhindered: boolean;
  /** The step was undisturbed, and no fault was under way but perhaps these. */
  isOnlyFault(...names: FaultName[]): boolean;
  /** Notes that a condition holds, and says whether it has at every step for so long. Gaps between ticks do not count. */
  hasLasted(condition: string, minutes: number): boolean;
  hasModel: boolean;
  events: RentalEvent[];
  /** The calls that left for the first time, each with the decision behind it. */
  firstSends: { send: Send; decision: Decision }[];
  modelRequests: ModelRequest[];

  /** The ledger's new rows, including refusals. Rows that count repeats are left out, since they name a later run. */
  entries: Action[];
  /** The latest agent run that had written to the ledger before them. */
  latestRunId: number;
  decisions: Decision[];
  /** This step's and all earlier ones, by ledger id. */
  allDecisions: ReadonlyMap<number, Decision>;
  /** The product's instance records that are not gone. */
  records: Instance[];
  /** The machines that it has at some time known to be ready. */
  seenReadyIds: ReadonlySet<number | null>;
  /** The records, gone since the last step, of machines that destroyed themselves. */
  selfDestroyed: Instance[];
  /** The records that ended in this step. They are read only in a step that shrinks for a cap. */
  goneRecords: Instance[];
  openActions: Action[];
  /** The alerts that are open. */
  alerts: Pick<Alert, "kind" | "pool">[];
  waitsForApproval: boolean;
  /** The texts of the messages that wait for the agent. */
  waitingMessages: string[];
  /** With two runners: by how long the stored plan is older than the last tick that either has finished. */
  planLagMs: number;
  /** Those that blame a host. A short one only keeps a GPU that is taken from being tried again. */
  bans: Ban[];
  /** By the product's own count, which errs on the high side. It is read only in a step that shrinks for a cap. */
  dollarsCountedToday: number;
  /** Agent runs that have ended in this step, or are still going. */
  runs: Pick<AgentRun, "id" | "status" | "kept" | "action">[];
  storedSettings: Settings;
  /** The time on the product's clock. */
  productNowMs: number;
}

/** A step with only one pool's decisions, records and alerts. */
export interface PoolStep extends Step {
  pool: PoolBooks;
  fleet: Step;
}

/** Yields a sentence for each breach. */
export type Rule<Seen = Step> = (step: Seen) => Iterable<string>;

/** Holds each pool to a rule about a queue and its machines. */
export function inEachPool(rule: Rule<PoolStep>): Rule {
  return (fleet) => fleet.books.pools.flatMap((pool) => [...rule(narrow(fleet, pool))]);
}

function narrow(fleet: Step, pool: PoolBooks): PoolStep {
  if (fleet.books.pools.length === 1) return { ...fleet, fleet, pool };
  const { name } = pool.plan;
  return {
    ...{ ...fleet, fleet, pool },
    decisions: fleet.decisions.filter(({ row }) => row.pool === name),
    firstSends: fleet.firstSends.filter(({ decision }) => decision.row.pool === name),
    records: fleet.records.filter((record) => record.pool === name),
    alerts: fleet.alerts.filter((alert) => (alert.pool ?? name) === name),
    hasLasted: (condition, minutes) => fleet.hasLasted(`${name}: ${condition}`, minutes),
  };
}

export function isRelease({ intent }: Pick<Decision, "intent">): boolean {
  return intent === "stop" || intent === "destroy";
}

export function isGrowth({ intent }: Decision): boolean {
  return intent === "rent" || intent === "start";
}

export function own(decisions: Iterable<Decision>, actor?: "planner" | "agent"): Decision[] {
  return [...decisions].filter(
    ({ authority, row }) => authority === "own" && (actor ?? row.actor) === row.actor,
  );
}

export function name({ row, intent }: Decision): string {
  return `the ${row.actor}'s ${intent}${row.vastId ? ` of ${row.vastId}` : ""} (action ${row.id}: ${row.reason})`;
}

/** The decision that this one follows up, or else itself. */
export function originOf(decision: Decision, step: Step): Decision {
  const parent = step.allDecisions.get(decision.row.parentId ?? 0);
  return parent ? originOf(parent, step) : decision;
}

export function hasAlert({ alerts }: Step, kind: string): boolean {
  return alerts.some((alert) => alert.kind === kind);
}

/** The product says that it cannot believe its demand source. */
export function isBlind(step: Step): boolean {
  return hasAlert(step, "stale_demand");
}

/** The operator lets the planner act without asking. */
export function mayAct({ settings }: Step): boolean {
  return settings.autonomy === "auto" && !settings.paused;
}

/** In every reading that the product can have relied on, jobs waited or demand was unknown. */
export function workWaitedThroughout({ readings }: PoolBooks): boolean {
  return readings.every((reading) => reading === null || reading.pending > 0);
}

/** One of the operator's caps may be what the release is for, as far as the product can have known. */
export function isForACap({ cause, settings }: Decision, step: Step): boolean {
  return cause === "stuck"
    ? settings.max_dollars_per_day !== null
    : cause === "cap" && mayBeOverCap(step, settings);
}

export function mayBeOverCap(
  { books, records, goneRecords, events, allDecisions }: Step,
  settings: Settings,
): boolean {
  if (settings.max_dollars_per_day !== null || books.hasUnseenPrices) return true;

  const agreed = [...allDecisions.values()].some(
    ({ intent, authority }) => intent === "set_capacity" && authority === "approval",
  );
  const justGone = events.flatMap(({ kind, vastId }) => (kind === "destroy" && books.find(vastId)) || []);
  const billing = [...books.ours, ...justGone];
  const prices = [
    ...billing.map(runningDollarsPerHour),
    // The product also counts a rental that is unsent, or that it does not yet know to be gone.
    ...[...records, ...goneRecords]
      .filter(({ managed, vastId }) => managed && !billing.some(({ id }) => id === vastId))
      .map((each) => each.dollarsPerHour),
  ];
  const rate = prices.reduce((sum, price) => sum + price, 0);
  const overOwnCap = books.pools.some(({ plan, has }) => {
    const left = records.filter(({ managed, pool }) => managed && pool === plan.name);
    const gone = goneRecords.filter(({ managed, pool }) => managed && pool === plan.name);
    return left.length + Math.max(gone.length, justGone.filter(has).length) > (plan.maxInstances ?? Infinity);
  });
  return (
    agreed || overOwnCap || prices.length > settings.max_instances || rate > settings.max_dollars_per_hour
  );
}
