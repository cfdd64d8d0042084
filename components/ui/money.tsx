import type { ReactNode } from "react";
import { dollars } from "@/server/core/format";
import { Unknown } from "./facts";

/** "$1.25", or with `per="h"`, "$1.25/h". */
export function Money({ amount, per }: { amount: number | null; per?: string }): ReactNode {
  if (amount === null) return <Unknown />;
  // Costs per job under a tenth of a cent would all round to the same figure.
  const figure = amount >= 0.00001 && amount < 0.001 ? `$${amount.toPrecision(2)}` : dollars(amount);
  return <WithUnit unit={per && `/${per}`}>{figure}</WithUnit>;
}

interface QuantityProps {
  value: number | null;
  unit?: string;
  digits?: number;
}

/** "1,204", or with a unit, "52 jobs/h". */
export function Quantity({ value, unit, digits = 0 }: QuantityProps): ReactNode {
  if (value === null) return <Unknown />;
  const figure = value.toLocaleString("en-US", { maximumFractionDigits: digits });
  const name = figure === "1" ? unit?.replace(/^(job|core|token)s\b/, "$1") : unit;
  return <WithUnit unit={name && (/^[%/]/.test(name) ? name : ` ${name}`)}>{figure}</WithUnit>;
}

function WithUnit({ unit, children }: { unit: string | undefined; children: string }): ReactNode {
  return (
    <span className="whitespace-nowrap">
      {children}
      {unit && (
        <span className="font-normal text-[min(1em,0.875rem)] text-subtle tracking-normal">{unit}</span>
      )}
    </span>
  );
}
