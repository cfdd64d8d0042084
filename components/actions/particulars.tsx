import type { ReactNode } from "react";
import { Fact, Facts } from "@/components/ui/facts";
import { Money } from "@/components/ui/money";
import { Time } from "@/components/ui/time";
import { dollars } from "@/server/core/format";

/** Labels for known keys, in display order. Other keys follow, labelled from their names. */
const LABELS: Record<string, string> = {
  pending: "Jobs waiting",
  running: "Jobs running",
  demand_stale: "Demand stale",
  fleet_instances: "Fleet size",
  fleet_dollars_per_hour: "Fleet cost",
  spent_today: "Spent today",
  max_dollars_per_hour: "Price limit, each",
  bid_dollars_per_hour: "Bid, without the disk",
  gpu: "GPU",
  offer_id: "Offer",
  host_id: "Host",
  diagnosed_at: "Diagnosed",
};

/** These keys are hidden, because the heading already shows them. */
const HIDDEN = new Set(["kind", "instance_id"]);

function labelOf(key: string): string {
  return LABELS[key] ?? key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");
}

function shown(key: string, value: unknown): ReactNode {
  if (value === null) return null;
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "string") return key.endsWith("_at") ? <Time at={value} /> : value;
  if (typeof value !== "number") return JSON.stringify(value);
  return /dollars|spent/.test(key) ? (
    <Money amount={value} per={key.endsWith("per_hour") ? "h" : undefined} />
  ) : (
    value
  );
}

/** An action's arguments or its evidence. */
export function Particulars({ of }: { of: Record<string, unknown> }): ReactNode {
  const keys = [...new Set([...Object.keys(LABELS), ...Object.keys(of)])].filter(
    (key) => key in of && !HIDDEN.has(key),
  );
  if (keys.length === 0) return <p className="text-subtle">None.</p>;
  return (
    <Facts>
      {keys.map((key) => (
        <Fact key={key} label={labelOf(key)}>
          {shown(key, of[key])}
        </Fact>
      ))}
    </Facts>
  );
}

/** "+$1.20/h" or "−$0.40/h". */
export function billChange(dollarsPerHour: number | null): string | null {
  if (!dollarsPerHour) return null;
  return `${dollarsPerHour > 0 ? "+" : "−"}${dollars(Math.abs(dollarsPerHour))}/h`;
}
