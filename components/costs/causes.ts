import type { Tone } from "@/components/ui/tone";

/** What a dollar can be spent on, in the order in which it is stacked and listed. */
export const CAUSES = [
  { key: "working", label: "Working", tone: "good" },
  { key: "idle", label: "Idle", tone: "warn" },
  { key: "starting", label: "Starting", tone: "info" },
  { key: "stopped", label: "Stopped", tone: "neutral" },
  { key: "downloads", label: "Downloads", tone: "accent" },
] as const satisfies { key: string; label: string; tone: Tone }[];

export function percent(part: number, whole: number): string {
  return `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;
}
