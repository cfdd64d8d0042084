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

const DECISIONS_SHOWN = 3;

export function Planner({ plan, constraint }: Pick<Overview, "plan" | "constraint">): ReactNode {
  const when = plan && (
    <span className="text-[13px] text-subtle">
      {plan.advisory ? "Advice, " : ""}
      <Time at={plan.at} />
    </span>
  );
  return (
    <Card title="The planner's reasoning" actions={when}>
      {plan ? (
        <Reasoning plan={plan} shown={constraint?.message} />
      ) : (
        <Empty icon={Calculator} title="No plan yet" />
      )}
    </Card>
  );
}

/** `shown` is what the top of the page already says. */
function Reasoning({ plan, shown }: { plan: Plan; shown?: string }): ReactNode {
  const decisions = plan.decisions.filter((reason) => !plan.summary.includes(reason));
  const isNew = (text: string): boolean => !shown || !text.startsWith(shown);
  const estimates = {
    Wanted: <Quantity value={plan.wanted_machines} />,
    Arrivals: <Quantity value={plan.arrivals_per_hour} unit="/h" />,
    "Rate, each": <Quantity value={plan.jobs_per_hour} unit="/h" />,
    "Start-up": span(plan.startup_minutes),
    Duds: `${Math.round(plan.dud_rate * 100)}%`,
  };
  return (
    <div className="flex h-full flex-col gap-3 text-[13px]">
      <p className="leading-relaxed">{plan.summary}</p>
      {decisions.slice(0, DECISIONS_SHOWN).map((reason) => (
        <p key={reason} className="flex gap-2">
          <ArrowRight className="mt-0.5 size-3.5 shrink-0 text-subtle" />
          {reason}
        </p>
      ))}
      {plan.refusal && isNew(plan.refusal) && (
        <Notice tone="warn" title="The gate refused.">
          {plan.refusal}
        </Notice>
      )}
      {plan.warnings.filter(isNew).map((warning) => (
        <Notice key={warning} tone="warn" title="Warning.">
          {warning}
        </Notice>
      ))}
      <dl className="mt-auto flex flex-wrap justify-between gap-x-3 gap-y-2 border-t pt-3">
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
