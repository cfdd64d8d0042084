/** The console's six colours, named for what they mean. */
export type Tone = "good" | "warn" | "bad" | "info" | "accent" | "neutral";

export const TONE_TEXT: Record<Tone, string> = {
  good: "text-good",
  warn: "text-warn",
  bad: "text-bad",
  info: "text-info",
  accent: "text-accent",
  neutral: "text-subtle",
};

export const TONE_BACKGROUND: Record<Tone, string> = {
  good: "bg-good-soft",
  warn: "bg-warn-soft",
  bad: "bg-bad-soft",
  info: "bg-info-soft",
  accent: "bg-accent-soft",
  neutral: "bg-muted",
};

/** The tone as a fill or a stroke, brighter than text may be. */
export function chartColour(tone: Tone): string {
  return `var(--chart-${tone})`;
}
