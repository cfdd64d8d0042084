import type { ReactNode } from "react";
import { cn } from "./cn";
import { chartColour, type Tone } from "./tone";

interface MeterProps {
  label: string;
  value: number;
  max: number;
  /**
   * If this is left out, the colour shows how much of a limit is used: a warning from 80%, and bad when full.
   */
  tone?: Tone;
  className?: string;
}

function toneOfUse(share: number): Tone {
  if (share >= 1) return "bad";
  return share >= 0.8 ? "warn" : "info";
}

export function Meter({ label, value, max, tone, className }: MeterProps): ReactNode {
  const share = value <= 0 ? 0 : Math.min(1, value / max);
  return (
    <span
      role="progressbar"
      aria-label={label}
      aria-valuenow={Math.round(share * 100)}
      className={cn("block h-1.5 overflow-hidden rounded-full bg-line", className)}
    >
      <span
        className="block h-full rounded-full transition-[width]"
        style={{ width: `${share * 100}%`, background: chartColour(tone ?? toneOfUse(share)) }}
      />
    </span>
  );
}
