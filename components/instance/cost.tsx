import type { ReactNode } from "react";
import { PerJob } from "@/components/client/workload";
import { CAUSES } from "@/components/costs/causes";
import { Card } from "@/components/ui/card";
import { Fact, Facts } from "@/components/ui/facts";
import { Meter } from "@/components/ui/meter";
import { Money, Quantity } from "@/components/ui/money";
import type { InstanceView } from "@/server/reports/fleet";
import type { InstanceReport } from "@/server/reports/instance";

interface CostProps {
  instance: InstanceView;
  dollars: InstanceReport["dollars"];
}

export function Cost({ instance, dollars }: CostProps): ReactNode {
  const causes = CAUSES.filter(({ key }) => dollars[key] > 0);
  return (
    <Card title="Cost">
      <Facts>
        {instance.state !== "gone" && (
          <Fact label="Price">
            <Money amount={instance.dollars_per_hour} per="h" />
          </Fact>
        )}
        {instance.rental_type === "bid" && (
          <Fact label="Bid, against">
            <Money amount={instance.on_demand_dollars_per_hour} per="h" /> on demand
          </Fact>
        )}
        <Fact label="Rate">
          <Quantity value={instance.jobs_per_hour} unit="jobs/h" />
        </Fact>
        <Fact label={<PerJob />}>
          <Money amount={instance.spent_per_job} />
        </Fact>
        <Fact label="Spent">
          <Money amount={instance.dollars_spent} />
        </Fact>
      </Facts>
      {causes.length > 0 && (
        <div className="mt-3 border-t pt-3 text-[13px]">
          <Facts>
            {causes.map(({ key, label }) => (
              <Fact key={key} label={label}>
                <span className="flex items-center gap-3">
                  <span className="w-16 shrink-0">
                    <Money amount={dollars[key]} />
                  </span>
                  <Meter
                    label={label}
                    value={dollars[key]}
                    max={instance.dollars_spent}
                    tone="info"
                    className="flex-1"
                  />
                </span>
              </Fact>
            ))}
          </Facts>
        </div>
      )}
    </Card>
  );
}
