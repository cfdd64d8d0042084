import type { Result, Trial } from "./compare";
import type { PolicyName } from "./scenario";

const MARKS: Record<PolicyName, string> = {
  fixed: "f",
  skypilot: "s",
  hpa: "h",
  "hpa-stock": "k",
  planner: "p",
};
const ROWS = 16;
const COLUMNS = 61;
const LABEL_WIDTH = 9;

/** The settings that no other beats on both cost and wait, shortest wait first. */
export function frontier(trials: readonly Trial[]): Trial[] {
  let cheapest = Number.POSITIVE_INFINITY;
  return trials
    .toSorted((a, b) => a.p95WaitMinutes - b.p95WaitMinutes || a.dollars - b.dollars)
    .filter(({ dollars }) => {
      const cheaper = dollars < cheapest;
      cheapest = Math.min(cheapest, dollars);
      return cheaper;
    });
}

/** A scatter plot for the terminal, from no wait to twice the target. Lower is cheaper. */
export function costAgainstWait(results: readonly Result[], targetMinutes: number): string {
  const costs = results.map(({ best }) => best.dollars);
  const top = Math.max(0.01, Math.min(Math.max(...costs) * 1.25, Math.min(...costs) * 3));
  const middle = (COLUMNS - 1) / 2;
  const grid = Array.from({ length: ROWS }, () =>
    Array.from({ length: COLUMNS }, (_, column): string => (column === middle ? "┊" : " ")),
  );
  const plot = ({ dollars, p95WaitMinutes }: Trial, mark: string): void => {
    const row = grid[Math.round((1 - dollars / top) * (ROWS - 1))];
    const column = Math.round((p95WaitMinutes / targetMinutes) * middle);
    if (row && column < COLUMNS) row[column] = mark;
  };
  for (const { policy, trials } of results) for (const trial of frontier(trials)) plot(trial, MARKS[policy]);
  for (const { policy, best } of results.toReversed()) plot(best, MARKS[policy].toUpperCase());

  const lines = grid.map((cells, row) => {
    const cost = top * (1 - row / (ROWS - 1));
    const label = row % 5 === 0 ? `$${cost.toFixed(top < 10 ? 2 : 0)}` : "";
    return `${label.padStart(LABEL_WIDTH)} ${label ? "┤" : "│"}${cells.join("")}`.trimEnd();
  });
  const margin = " ".repeat(LABEL_WIDTH + 1);
  return [
    "Cost against p95 wait",
    ...lines,
    `${margin}└${"─".repeat(middle)}┴${"─".repeat(middle)}`,
    `${margin} ${"0".padEnd(middle - 3)}${`target ${targetMinutes}`.padEnd(middle - 3)}${2 * targetMinutes} min`,
    `${margin} ${results.map(({ policy }) => `${MARKS[policy]} ${policy}`).join(", ")}; capitals are the table's rows`,
  ].join("\n");
}
