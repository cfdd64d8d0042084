import { setTimeout as delay } from "node:timers/promises";

export const SECOND_MS = 1_000;
export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;

export interface Clock {
  now(): Date;
  /** Rejects when the signal aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: () => new Date(),
  sleep: (ms, signal) => delay(ms, undefined, { signal }),
};

export function after(time: Date, ms: number): Date {
  return new Date(time.getTime() + ms);
}

export function msSince(time: Date, now: Date): number {
  return now.getTime() - time.getTime();
}

export function minutesSince(time: Date, now: Date): number {
  return msSince(time, now) / MINUTE_MS;
}

export function earliest(a: Date, b: Date): Date {
  return new Date(Math.min(a.getTime(), b.getTime()));
}

export function latest(a: Date, b: Date): Date {
  return new Date(Math.max(a.getTime(), b.getTime()));
}

/** YYYY-MM-DD. */
export function utcDay(time: Date): string {
  return time.toISOString().slice(0, 10);
}
