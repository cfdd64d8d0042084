"use client";

import { useQuery } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { usePool } from "@/components/pools/use-pool";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Money } from "@/components/ui/money";
import { Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { dollars } from "@/server/core/format";
import type { ChargesReport } from "@/server/reports/charges";
import { Line } from "./statement";

function signed(amount: number): string {
  const rounded = Number(amount.toFixed(4));
  return `${rounded > 0 ? "+" : ""}${dollars(rounded)}`;
}

export function Charges({ month }: { month: string }): ReactNode {
  const query = useQuery(
    trpc.costs.charges.queryOptions({ month, pool: usePool() }, { meta: { live: false }, staleTime: 60_000 }),
  );
  const description = query.data && (
    <>
      Read <Time at={query.data.read_at} />.
    </>
  );
  const refresh = (
    <Button size="sm" icon={RotateCw} busy={query.isFetching} onClick={() => query.refetch()}>
      Read again
    </Button>
  );
  return (
    <Card
      title="vast.ai's own charges"
      description={description ?? "For the same machines."}
      actions={refresh}
    >
      <Loaded query={query}>{(report) => <Comparison report={report} />}</Loaded>
    </Card>
  );
}

function Comparison({ report }: { report: ChargesReport }): ReactNode {
  return (
    <div className="text-[13px]">
      <dl className="space-y-2">
        <Line label="vast.ai charged for our machines">
          <Money amount={report.charged_dollars} />
        </Line>
        <Line label="Our books say">
          <Money amount={report.recorded_dollars} />
        </Line>
        <Line label="Difference" total>
          {signed(report.difference_dollars)}
        </Line>
        <Line label="Other instances on the account">
          <Money amount={report.other_dollars} />
        </Line>
      </dl>
      {report.differences.length > 0 && (
        <>
          <h3 className="mt-5 mb-2 font-semibold">Largest differences</h3>
          <dl className="space-y-2">
            {report.differences.map(({ vast_id, charged_dollars, difference_dollars }) => (
              <Line key={vast_id} label={`Instance ${vast_id}`}>
                <span className="text-subtle">{dollars(charged_dollars)} charged</span>
                <span className="w-16">{signed(difference_dollars)}</span>
              </Line>
            ))}
          </dl>
        </>
      )}
      <p className="mt-4 text-subtle text-xs">
        While a machine is rented, our books hold an estimate. A few minutes after it ends and vast.ai lists
        its charge, they take that figure.
      </p>
    </div>
  );
}
