import { DAY_MS, HOUR_MS, minutesSince } from "@/server/core/clock";
import { counted, dollars } from "@/server/core/format";
import type { Instance } from "@/server/db/types";
import { ours } from "@/server/instances/instances";
import type { Settings } from "@/server/settings/schema";
import { fleetDollarsPerHour, hourlyCost, type SpendSoFar } from "./costs";

export const DRAIN_PATIENCE_MINUTES = 45;

/** A drain may take all of its patience, so the fleet must always be able to pay for this long. */
const DRAIN_RESERVE_HOURS = 1;

/** An hourly limit, and the setting from which it comes. */
export interface HourlyCap {
  dollarsPerHour: number;
  setting: "max_dollars_per_hour" | "max_dollars_per_day" | "max_dollars_per_month";
}

export interface Books {
  settings: Settings;
  spend: SpendSoFar;
  instances: readonly Instance[];
  now: Date;
}

/** The highest rate that the caps can bear for `hours`, after `extraDollars` and the downloads still to be billed. */
function hourlyCap(
  { settings, spend, instances, now }: Books,
  hours: number,
  extraDollars: number,
): HourlyCap {
  const owed = ours(instances)
    .filter((instance) => instance.listedAt === null)
    .reduce((sum, instance) => sum + instance.downloadDollars, extraDollars);
  const periods = [
    ["max_dollars_per_day", spend.todayDollars, (Math.floor(now.getTime() / DAY_MS) + 1) * DAY_MS],
    ["max_dollars_per_month", spend.monthDollars, Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1)],
  ] as const;

  let tightest: HourlyCap = {
    dollarsPerHour: settings.max_dollars_per_hour,
    setting: "max_dollars_per_hour",
  };
  for (const [setting, spent, endMs] of periods) {
    const cap = settings[setting];
    if (cap === null) continue;
    const hoursLeft = (endMs - now.getTime()) / HOUR_MS;
    // The second term keeps the last minutes of one period from starting the next at a rate it cannot bear.
    const dollarsPerHour = Math.max(
      0,
      Math.min((cap - spent - owed) / Math.min(hours, hoursLeft), cap / hours),
    );
    if (dollarsPerHour < tightest.dollarsPerHour) tightest = { dollarsPerHour, setting };
  }
  return tightest;
}

function reserveHours(settings: Settings): number {
  return DRAIN_RESERVE_HOURS + settings.tick_seconds / 3_600;
}

/** What these machines may still cost before their drains are cut short. */
export function drainDollars({ settings, now }: Books, draining: readonly Instance[]): number {
  const limitMinutes = DRAIN_PATIENCE_MINUTES + settings.tick_seconds / 60;
  return draining.reduce(
    (sum, each) =>
      sum + (hourlyCost(each) * Math.max(0, limitMinutes - minutesSince(each.stateSince, now))) / 60,
    0,
  );
}

/** Above this the fleet must shrink. */
export function keepingCap(books: Books, extraDollars = 0): HourlyCap {
  return hourlyCap(books, reserveHours(books.settings), extraDollars);
}

/** Above this the fleet may not grow: a new machine would be drained before it had worked for an hour. */
export function growingCap(books: Books, extraDollars = 0): HourlyCap {
  return hourlyCap(
    books,
    reserveHours(books.settings) + books.settings.startup_minutes / 60 + 1,
    extraDollars,
  );
}

export function describeCap({ dollarsPerHour, setting }: HourlyCap): string {
  return setting === "max_dollars_per_hour"
    ? `${setting} is ${dollars(dollarsPerHour)}`
    : `what is left of ${setting} pays for ${dollars(dollarsPerHour)} an hour`;
}

/** At its present rate the fleet is about to pass a day's or a month's cap, which nobody can undo afterwards. */
export function isOverspending(books: Books): boolean {
  const { dollarsPerHour, setting } = keepingCap(books);
  return setting !== "max_dollars_per_hour" && fleetDollarsPerHour(books.instances) > dollarsPerHour;
}

/** Says which cap the fleet is over (rule 6); null when it fits. */
export function capBreach(books: Books): string | null {
  const count = ours(books.instances).length;
  if (count > books.settings.max_instances) {
    return `The fleet has ${counted(count, "instance")}, and max_instances is ${books.settings.max_instances}.`;
  }
  const rate = fleetDollarsPerHour(books.instances);
  const cap = keepingCap(books);
  return rate > cap.dollarsPerHour
    ? `The fleet costs ${dollars(rate)} an hour, and ${describeCap(cap)}.`
    : null;
}
