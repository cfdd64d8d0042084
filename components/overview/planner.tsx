import { ArrowRight, Calculator } from "lucide-react";
import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";
import { Quantity } from "@/components/ui/money";
import { Notice } from "@/components/ui/notice";
import { Empty } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { span } from "@/components/ui/time-words";
import type { Overview } from "@/server/reports/overview";

type Plan = NonNullable<Overview["plan"]>;

const DECISIONS_SHOWN = 4;

export function Planner({ plan, className }: { plan: Plan | null; className: string }): ReactNode {
  const when = plan && (
    <span className="text-[13px] text-subtle">
      {plan.advisory ? "Advice to the agent, " : "Planned "}
      <Time at={plan.at} />
    </span>
  );
  return (
    <Card title="The planner's reasoning" className={className} actions={when}>
      {plan ? <Reasoning plan={plan} /> : <Empty icon={Calculator} title="No plan yet" />}
    </Card>
  );
}

function Reasoning({ plan }: { plan: Plan }): ReactNode {
  const decisions = plan.decisions.filter((reason) => !plan.summary.includes(reason));
  const estimates = {
    "Machines wanted": <Quantity value={plan.wanted_machines} />,
    Arrivals: <Quantity value={plan.arrivals_per_hour} unit="jobs/h" />,
    "One machine": <Quantity value={plan.jobs_per_hour} unit="jobs/h" />,
    "Start-up": span(plan.startup_minutes),
    Duds: `${Math.round(plan.dud_rate * 100)}%`,
  };
  return (
    <div className="flex h-full flex-col gap-3">
      <p className="leading-relaxed">{plan.summary}</p>
      {decisions.slice(0, DECISIONS_SHOWN).map((reason) => (
        <p key={reason} className="flex gap-2 text-[13px]">
          <ArrowRight className="mt-0.5 size-3.5 shrink-0 text-subtle" />
          {reason}
        </p>
      ))}
      {plan.refusal && (
        <Notice tone="warn" title="The gate refused.">
          {plan.refusal}
        </Notice>
      )}
      {plan.warnings.map((warning) => (
        <Notice key={warning} tone="warn" title="Warning.">
          {warning}
        </Notice>
      ))}
      <dl className="mt-auto flex flex-wrap gap-x-8 gap-y-2 border-t pt-3">
        {Object.entries(estimates).map(([label, value]) => (
          <div key={label}>
            <dt className="text-subtle text-xs">{label}</dt>
            <dd className="font-medium">{value}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}
