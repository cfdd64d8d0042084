import { counted, duration } from "@/server/core/format";

const DAY_MINUTES = 1_440;

/** "40 s", "20 min", "2.5 h", "3 days". */
export function span(minutes: number): string {
  return minutes < 2 * DAY_MINUTES ? duration(minutes) : counted(Math.round(minutes / DAY_MINUTES), "day");
}

export function relativeTime(ms: number, nowMs: number): string {
  const minutes = Math.abs(ms - nowMs) / 60_000;
  // The browser's clock and the server's differ a little.
  if (minutes < 3 / 60) return "just now";
  return ms > nowMs ? `in ${span(minutes)}` : `${span(minutes)} ago`;
}

const LOCAL = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

export function exactTime(ms: number): string {
  return LOCAL.format(ms);
}
