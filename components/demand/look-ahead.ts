const BARS = 8;
const WIDTHS_MINUTES = [0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 360];

/** Groups upcoming jobs into equal periods of a round length, so that the bars are evenly spaced in time. */
export function lookAhead(
  upcoming: { in_seconds: number; jobs: number }[],
): { withinMinutes: number; jobs: number }[] {
  if (upcoming.length === 0) return [];
  const lastMinutes = upcoming.reduce((last, entry) => Math.max(last, entry.in_seconds / 60), 0);
  const width =
    WIDTHS_MINUTES.find((minutes) => lastMinutes <= BARS * minutes) ?? Math.ceil(lastMinutes / BARS);
  return Array.from({ length: BARS }, (_, bar) => ({
    withinMinutes: (bar + 1) * width,
    jobs: upcoming
      .filter((entry) => Math.max(1, Math.ceil(entry.in_seconds / 60 / width)) === bar + 1)
      .reduce((sum, entry) => sum + entry.jobs, 0),
  }));
}
