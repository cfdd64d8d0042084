import type { Outcome } from "./episode";

/** What went wrong, what led up to it, and how to see it again. */
export function describeFailure(
  { seed, violations, story }: Outcome,
  hours: number,
  storyLines = 25,
): string {
  return [
    `Seed ${seed} failed:`,
    ...violations.map((violation) => `  ${violation}`),
    ...story
      .slice(story.length - Math.min(storyLines, story.length))
      .map((line) => `    ${line.slice(0, 240)}`),
    `Replay it with: npm run -s soak -- --seed ${seed} --hours ${hours}`,
  ].join("\n");
}
