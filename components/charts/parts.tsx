"use client";

import type { ReactNode } from "react";
import { cn } from "@/components/ui/cn";
import { chartColour, type Tone } from "@/components/ui/tone";

export interface Series<T> {
  key: keyof T & string;
  label: string;
  tone: Tone;
}

export const AXIS = {
  tickLine: false,
  axisLine: false,
  tick: { fill: "var(--subtle)", fontSize: 11 },
} as const;

export const MARGIN = { top: 8, right: 8, bottom: 0, left: 0 };

export interface LegendEntry {
  label: string;
  tone: Tone;
  /** A shaded period, not a series. */
  band?: boolean;
}

function Swatch({ tone, band }: Omit<LegendEntry, "label">): ReactNode {
  return (
    <span
      className={cn(
        "shrink-0",
        band ? "size-3 border-current border-t-3 bg-current/15" : "h-1 w-3 rounded-xs bg-current",
      )}
      style={{ color: chartColour(tone) }}
    />
  );
}

interface FrameProps {
  label: string;
  legend: LegendEntry[];
  children: ReactNode;
}

export function Frame({ label, legend, children }: FrameProps): ReactNode {
  return (
    <figure aria-label={label} className="min-w-0">
      {children}
      <figcaption className="mt-2 flex flex-wrap gap-x-4 gap-y-1 text-subtle text-xs">
        {legend.map((entry) => (
          <span key={entry.label} className="flex items-center gap-1.5">
            <Swatch tone={entry.tone} band={entry.band} />
            {entry.label}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}

interface ReadoutProps<T> {
  heading: string;
  row: T | undefined;
  series: Series<T>[];
  format: (value: number) => string;
}

/** The values under the pointer. */
export function Readout<T>({ heading, row, series, format }: ReadoutProps<T>): ReactNode {
  if (!row) return null;
  return (
    <div className="rounded-md border bg-surface px-3 py-2 text-xs shadow-lg">
      <p className="mb-1 text-subtle">{heading}</p>
      {series.map(({ key, label, tone }) => (
        <p key={key} className="flex items-center gap-1.5 py-px">
          <Swatch tone={tone} />
          {label}
          <span className="ml-auto pl-4 font-medium">
            {typeof row[key] === "number" ? format(row[key]) : "unknown"}
          </span>
        </p>
      ))}
    </div>
  );
}
