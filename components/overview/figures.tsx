import type { ReactNode } from "react";
import { PerJob } from "@/components/client/workload";
import { Meter } from "@/components/ui/meter";
import { Money, Quantity } from "@/components/ui/money";
import { Stat, Stats } from "@/components/ui/stat";
import { span } from "@/components/ui/time-words";
import { dollars } from "@/server/core/format";
import { isStarting } from "@/server/db/instance-state";
import type { InstanceState } from "@/server/db/types";
import type { Overview } from "@/server/reports/overview";

function queueDetail({ stale, pending, running, oldest_pending_seconds }: Overview["demand"]): string {
  if (pending === null) return "Not read yet";
  if (stale) return "At the last good reading";
  const held = running === null ? "Running jobs are not counted" : `${running} running`;
  return `${held}${oldest_pending_seconds ? `, oldest ${span(oldest_pending_seconds / 60)}` : ""}`;
}

function fleetDetail(instances: Overview["instances"]): string {
  const counts = Object.entries(instances) as [InstanceState, number][];
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  const starting = counts.reduce((sum, [state, count]) => sum + (isStarting({ state }) ? count : 0), 0);
  return total === 0 ? "Nothing rented" : `${total} rented${starting > 0 ? `, ${starting} starting` : ""}`;
}

function Cap({ name, value, cap }: { name: string; value: number; cap: number | null }): ReactNode {
  if (cap === null) return `No ${name} cap`;
  return (
    <span className="flex items-center gap-2">
      <Meter label={`Use of the ${name} cap`} value={value} max={cap} className="min-w-6 flex-1" />
      cap {dollars(cap)}
    </span>
  );
}

export function Figures({ overview }: { overview: Overview }): ReactNode {
  const { demand, credit_dollars, credit_hours } = overview;
  return (
    <Stats>
      <Stat
        label="Queue"
        value={<Quantity value={demand.pending} unit="waiting" />}
        detail={queueDetail(demand)}
      />
      <Stat
        label="Workers"
        value={<Quantity value={demand.alive_workers} unit="alive" />}
        detail={fleetDetail(overview.instances)}
      />
      <Stat
        label="Cost now"
        value={<Money amount={overview.dollars_per_hour} per="h" />}
        detail={<Cap name="hourly" value={overview.dollars_per_hour} cap={overview.max_dollars_per_hour} />}
      />
      <Stat
        label={<PerJob />}
        value={<Money amount={overview.dollars_per_job} />}
        detail={overview.dollars_per_job === null ? "None finished in 7 days" : "All costs, over 7 days"}
      />
      <Stat
        label="Spent today (UTC)"
        value={<Money amount={overview.dollars_today} />}
        detail={<Cap name="daily" value={overview.dollars_today} cap={overview.max_dollars_per_day} />}
      />
      <Stat
        label="Credit left"
        tone={overview.credit_low ? "warn" : undefined}
        value={
          credit_hours === null ? (
            <Money amount={credit_dollars} />
          ) : (
            <Quantity value={credit_hours} unit="h" />
          )
        }
        detail={<CreditDetail overview={overview} />}
      />
    </Stats>
  );
}

function CreditDetail({ overview }: { overview: Overview }): ReactNode {
  if (overview.credit_dollars === null) return "Not read yet";
  if (overview.credit_hours === null) return "Nothing is billing";
  return `${overview.credit_low ? "Low: " : ""}${dollars(overview.credit_dollars)} at this rate`;
}
