import type { ReactNode } from "react";
import { usePool } from "@/components/pools/use-pool";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { Meter } from "@/components/ui/meter";
import { Money, Quantity } from "@/components/ui/money";
import { counted } from "@/server/core/format";
import type { CostsReport } from "@/server/reports/costs";
import { CAUSES, percent } from "./causes";

const PURPOSES: Record<string, string> = {
  agent: "Agent runs",
  summary: "Summaries",
  diagnosis: "Diagnoses",
  doctor: "Checks",
};

export function Statement({ report: { total, duds, bids, tokens } }: { report: CostsReport }): ReactNode {
  return (
    <Card title="Statement" description="Our own books, kept tick by tick.">
      <dl className="space-y-2 text-[13px]">
        {CAUSES.map(({ key, label, tone }) => (
          <Line key={key} label={label}>
            <Meter
              label={`${label}, as a share`}
              value={total[key]}
              max={total.dollars}
              tone={tone}
              className="w-16 sm:w-32"
            />
            <span className="w-9 text-subtle">{percent(total[key], total.dollars)}</span>
            <span className="w-20">
              <Money amount={total[key]} />
            </span>
          </Line>
        ))}
        <Line label="Total" total>
          <Money amount={total.dollars} />
        </Line>
        <Line label={`Of which on ${counted(duds.machines, "dud")}`}>
          <Money amount={duds.dollars} />
        </Line>
        {bids.machines > 0 && (
          <>
            <Line label={`Of which on ${counted(bids.machines, "bid")}, ${bids.outbid} outbid`}>
              <Money amount={bids.dollars} />
            </Line>
            <Line label="Saved by bids, against the same hours on demand">
              <Money amount={bids.saved_dollars} />
            </Line>
          </>
        )}
      </dl>
      <h3 className="mt-5 mb-2 font-semibold text-[13px]">Model tokens{usePool() && ", for all pools"}</h3>
      {tokens.length === 0 && <p className="text-[13px] text-subtle">No model was called.</p>}
      <dl className="space-y-2 text-[13px]">
        {tokens.map(({ purpose, calls, prompt_tokens, completion_tokens }) => (
          <Line key={purpose} label={`${PURPOSES[purpose] ?? purpose}, ${counted(calls, "call")}`}>
            <Quantity value={prompt_tokens} unit="in" />
            <Quantity value={completion_tokens} unit="out" />
          </Line>
        ))}
      </dl>
    </Card>
  );
}

/** A line of a statement: its name at the left, its figures at the right. */
export function Line({
  label,
  total,
  children,
}: {
  label: string;
  total?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <div className={cn("flex items-center justify-between gap-3", total && "border-t pt-2 font-semibold")}>
      <dt className="min-w-0">{label}</dt>
      <dd className="flex shrink-0 items-center gap-3 text-right">{children}</dd>
    </div>
  );
}
