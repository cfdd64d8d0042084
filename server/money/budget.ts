import type { Cap, InstanceCap, SpendingCap } from "@/server/constraints/types";
import { DAY_MS, HOUR_MS, minutesSince } from "@/server/core/clock";
import { ours } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import type { Settings } from "@/server/settings/schema";
import { fleetDollarsPerHour, hourlyCost, type SpendSoFar } from "./costs";

export type CapSettings = Pick<
  Settings,
  | "max_instances"
  | "max_dollars_per_hour"
  | "max_dollars_per_day"
  | "max_dollars_per_month"
  | "startup_minutes"
  | "tick_seconds"
>;

export const DRAIN_PATIENCE_MINUTES = 45;

/** Time for the destroys to go through, when drains have to be cut short. */
const LAST_MINUTES = 3;

/** No drain is cut short sooner than this. */
const MIN_DRAIN_MINUTES = 5;

/**
 * How many minutes of the fleet's cost the rest of a daily or monthly cap must cover. The fleet shrinks when it can no
 * longer pay for a whole drain, and shrinks far enough that the next release is not due at once.
 */
const RESERVE_MINUTES = { shrinkAt: DRAIN_PATIENCE_MINUTES + LAST_MINUTES, shrinkTo: 55, growTo: 120 };

/** An hourly limit, and the setting from which it comes. */
export interface HourlyCap {
  dollarsPerHour: number;
  setting: SpendingCap["setting"];
}

/** A set of caps, with the machines and the spending that count against it. */
export interface Books {
  /** The pool whose own caps these are. It is absent from the books of the whole fleet. */
  pool?: string;
  settings: CapSettings;
  spend: SpendSoFar;
  instances: readonly Instance[];
  now: Date;
}

/** A pool's books, and what it takes to make the fleet's from them. */
export interface PoolBooks extends Books {
  fleet: Pick<Books, "settings" | "spend"> & { others: readonly Instance[] };
}

/** The books that a pool must keep within: the whole fleet's, and then its own. */
export function allBooks(books: PoolBooks): [fleet: Books, own: Books] {
  const { settings, spend, others } = books.fleet;
  return [{ settings, spend, instances: [...others, ...books.instances], now: books.now }, books];
}

/** The caps on a day and on a month, with what has been spent under each and when it ends. */
function periodsOf({ spend, now }: Books) {
  return [
    ["max_dollars_per_day", spend.todayDollars, (Math.floor(now.getTime() / DAY_MS) + 1) * DAY_MS],
    ["max_dollars_per_month", spend.monthDollars, Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1)],
  ] as const;
}

/** The highest rate that the caps can bear for `hours`, after `extraDollars` and the downloads still to be billed. */
function hourlyCap(books: Books, hours: number, extraDollars: number): HourlyCap {
  const { settings, instances, now } = books;
  const owed = ours(instances)
    .filter((instance) => instance.listedAt === null)
    .reduce((sum, instance) => sum + instance.downloadDollars, extraDollars);

  let tightest: HourlyCap = {
    dollarsPerHour: settings.max_dollars_per_hour,
    setting: "max_dollars_per_hour",
  };
  for (const [setting, spent, endMs] of periodsOf(books)) {
    const cap = settings[setting];
    if (cap === null) continue;
    const hoursLeft = (endMs - now.getTime()) / HOUR_MS;
    // The second term stops the fleet from ending one period at a rate that the next cannot afford.
    const dollarsPerHour = Math.max(
      0,
      Math.min((cap - spent - owed) / Math.min(hours, hoursLeft), cap / hours),
    );
    if (dollarsPerHour < tightest.dollarsPerHour) tightest = { dollarsPerHour, setting };
  }
  return tightest;
}

/** The cap that leaves enough for so many minutes after the next tick. */
function capLasting(books: Books, minutes: number, extraDollars: number): HourlyCap {
  return hourlyCap(books, minutes / 60 + books.settings.tick_seconds / 3_600, extraDollars);
}

/**
 * Estimates what these drains will still cost, assuming that each lasts as long again as it has so far. Assuming the
 * full 45 minutes from the start would make each drain force another, until no machine was left.
 */
export function drainDollars({ now }: Pick<Books, "now">, draining: readonly Instance[]): number {
  return draining.reduce((sum, each) => {
    const minutes = minutesSince(each.stateSince, now);
    return sum + (hourlyCost(each) * Math.max(0, Math.min(minutes, DRAIN_PATIENCE_MINUTES - minutes))) / 60;
  }, 0);
}

/** The hourly cap that a shrinking fleet must come down to. */
export function keepingCap(books: Books, extraDollars = 0): HourlyCap {
  return capLasting(books, RESERVE_MINUTES.shrinkTo, extraDollars);
}

/** Whether machines that cost this much an hour can all stay, with `extraDollars` still to pay for others. */
export function mayStay(books: Books, dollarsPerHour: number, extraDollars = 0): boolean {
  return dollarsPerHour <= capLasting(books, RESERVE_MINUTES.shrinkAt, extraDollars).dollarsPerHour;
}

/** Above this the fleet may not grow: a new machine would be drained before it had worked for an hour. */
export function growingCap(books: Books, extraDollars = 0): HourlyCap {
  return capLasting(books, RESERVE_MINUTES.growTo + books.settings.startup_minutes, extraDollars);
}

/**
 * The most that the machines which stay may cost an hour. Between the caps for growing and for shrinking, the fleet
 * stays as it is. `owedDollars` is what the draining machines will still cost.
 */
export function stayingLimit(books: Books, stayingDollarsPerHour: number, owedDollars: number): number {
  const fitted = Math.min(
    fleetDollarsPerHour(books.instances),
    keepingCap(books, owedDollars).dollarsPerHour,
  );
  const asItIs = mayStay(books, stayingDollarsPerHour, owedDollars)
    ? Math.max(stayingDollarsPerHour, fitted)
    : fitted;
  return Math.max(growingCap(books, owedDollars).dollarsPerHour, asItIs);
}

/** Whether this drain must end now to keep a daily or monthly cap. It is false once the cap has been passed. */
export function cutsDrainShort(books: Books, { stateSince }: Pick<Instance, "stateSince">): boolean {
  const { dollarsPerHour } = capLasting(withoutHourlyCap(books), LAST_MINUTES, 0);
  const runsOut = dollarsPerHour > 0 && fleetDollarsPerHour(books.instances) > dollarsPerHour;
  return runsOut && minutesSince(stateSince, books.now) >= MIN_DRAIN_MINUTES;
}

export function instanceCap({ pool, settings, instances }: Books): InstanceCap {
  const inUse = ours(instances).length;
  return { kind: "instance_cap", pool: pool ?? null, value: settings.max_instances, inUse };
}

/** An hourly limit as a constraint, with what is left of the setting from which it comes. */
export function spendingCap(books: Books, { setting, dollarsPerHour }: HourlyCap): SpendingCap {
  const value = books.settings[setting] ?? 0;
  const period = periodsOf(books).find(([name]) => name === setting);
  return {
    kind: "spending_cap",
    pool: books.pool ?? null,
    setting,
    value,
    dollarsPerHour: fleetDollarsPerHour(books.instances),
    allowedDollarsPerHour: dollarsPerHour,
    period: period ? { leftDollars: Math.max(0, value - period[1]), endsAtMs: period[2] } : null,
  };
}

/** At its present rate the fleet is about to pass a day's or a month's cap, which nobody can undo afterwards. */
export function isOverspending(books: Books): boolean {
  return fleetDollarsPerHour(books.instances) > keepingCap(withoutHourlyCap(books)).dollarsPerHour;
}

function withoutHourlyCap(books: Books): Books {
  return { ...books, settings: { ...books.settings, max_dollars_per_hour: Number.POSITIVE_INFINITY } };
}

/** The cap that the fleet is over, or null when it fits. */
export function capBreach(books: Books): Cap | null {
  const instances = instanceCap(books);
  if (instances.inUse > instances.value) return instances;
  const spending = spendingCap(books, keepingCap(books));
  return spending.dollarsPerHour > spending.allowedDollarsPerHour ? spending : null;
}
