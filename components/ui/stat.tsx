import type { ReactNode } from "react";
import { cn } from "./cn";
import { TONE_TEXT, type Tone } from "./tone";

/** A row of headline figures: two abreast on a phone, all abreast where they fit. */
export function Stats({ children }: { children: ReactNode }): ReactNode {
  return (
    <dl className="grid grid-cols-2 gap-3 max-md:*:odd:last:col-span-2 md:grid-cols-3 xl:auto-cols-fr xl:grid-flow-col xl:grid-cols-none">
      {children}
    </dl>
  );
}

interface StatProps {
  label: ReactNode;
  value: ReactNode;
  /** A line under the figure: its unit, its limit, or a meter. */
  detail?: ReactNode;
  tone?: Tone;
}

export function Stat({ label, value, detail, tone }: StatProps): ReactNode {
  return (
    <div className="min-w-0 rounded-lg border bg-surface px-4 py-3 shadow-xs">
      <dt className="text-[13px] text-subtle">{label}</dt>
      <dd className={cn("mt-1 font-semibold text-2xl tracking-tight", tone && TONE_TEXT[tone])}>{value}</dd>
      {detail && <dd className="mt-1 text-subtle text-xs">{detail}</dd>}
    </div>
  );
}
