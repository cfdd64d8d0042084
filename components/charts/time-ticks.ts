const MINUTE_MS = 60_000;
const DAY_MS = 1_440 * MINUTE_MS;
const MOST_TICKS = 7;

const STEPS_MS = [1 / 12, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 240, 360, 720]
  .map((minutes) => Math.round(minutes * MINUTE_MS))
  .concat([1, 2, 5, 7, 14, 30].map((days) => days * DAY_MS));

function style(stepMs: number, spanMs: number): Intl.DateTimeFormatOptions {
  if (stepMs >= DAY_MS) return { month: "short", day: "numeric" };
  const second = stepMs < MINUTE_MS ? "2-digit" : undefined;
  const weekday = spanMs >= DAY_MS ? "short" : undefined;
  return { weekday, hour: "2-digit", minute: "2-digit", second, hourCycle: "h23" };
}

/** Picks axis ticks at round local times between two moments, and a format for their labels. */
export function timeTicks(fromMs: number, toMs: number): { ticks: number[]; name: (ms: number) => string } {
  const stepMs = STEPS_MS.find((step) => (toMs - fromMs) / step <= MOST_TICKS) ?? 60 * DAY_MS;
  const zoneMs = new Date(toMs).getTimezoneOffset() * MINUTE_MS;
  const ticks: number[] = [];
  for (let ms = Math.ceil((fromMs - zoneMs) / stepMs) * stepMs + zoneMs; ms <= toMs; ms += stepMs)
    ticks.push(ms);
  const format = new Intl.DateTimeFormat(undefined, style(stepMs, toMs - fromMs));
  return { ticks, name: (ms) => format.format(ms) };
}
