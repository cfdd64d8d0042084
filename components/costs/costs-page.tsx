"use client";

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { CircleDollarSign, Download } from "lucide-react";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { BarChart } from "@/components/charts/bar-chart";
import { api, trpc } from "@/components/client/trpc";
import { PerJob } from "@/components/client/workload";
import { PoolPicker } from "@/components/pools/pool-picker";
import { usePool } from "@/components/pools/use-pool";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { download } from "@/components/ui/download";
import { Select } from "@/components/ui/form";
import { Money, Quantity } from "@/components/ui/money";
import { Page } from "@/components/ui/page";
import { Stat, Stats } from "@/components/ui/stat";
import { Empty, Loaded } from "@/components/ui/states";
import { counted } from "@/server/core/format";
import type { CostsReport } from "@/server/reports/costs";
import { CAUSES, percent } from "./causes";
import { Charges } from "./charges";
import { MachineCosts } from "./machine-costs";
import { PoolCosts } from "./pool-costs";
import { Statement } from "./statement";

function utcWords(date: string, parts: Intl.DateTimeFormatOptions): string {
  return new Date(date).toLocaleDateString("en-US", { ...parts, timeZone: "UTC" });
}

export function CostsPage(): ReactNode {
  const [month, setMonth] = useQueryState("month");
  const query = useQuery(
    trpc.costs.month.queryOptions(
      { month: month ?? undefined, pool: usePool() },
      { placeholderData: keepPreviousData },
    ),
  );
  return (
    <Page
      title="Costs"
      description="What the fleet cost, and what the money went on. Days and months are UTC."
      actions={
        <>
          <PoolPicker />
          {query.data && <Controls report={query.data} onMonth={setMonth} />}
        </>
      }
    >
      <Loaded query={query}>{(report) => <Month report={report} />}</Loaded>
    </Page>
  );
}

function Controls({ report, onMonth }: { report: CostsReport; onMonth: (month: string) => void }): ReactNode {
  const { month, months } = report;
  const pool = usePool();
  const exportCsv = useMutation({
    mutationFn: () => api.costs.csv.query({ month, pool }),
    onSuccess: (csv) => download(`fleetwarden-costs-${pool ? `${pool}-` : ""}${month}.csv`, "text/csv", csv),
  });
  return (
    <>
      <Select aria-label="Month" value={month} onChange={(event) => onMonth(event.target.value)}>
        {[...new Set([...months, month])].map((each) => (
          <option key={each} value={each}>
            {utcWords(`${each}-01`, { month: "long", year: "numeric" })}
          </option>
        ))}
      </Select>
      <Button icon={Download} busy={exportCsv.isPending} onClick={() => exportCsv.mutate()}>
        Export CSV
      </Button>
    </>
  );
}

function Month({ report }: { report: CostsReport }): ReactNode {
  const { total, duds, days } = report;
  return (
    <>
      <Stats>
        <Stat
          label="Spent"
          value={<Money amount={total.dollars} />}
          detail={`on ${counted(total.machines, "machine")}`}
        />
        <Stat
          label={<PerJob />}
          value={<Money amount={total.dollars_per_job} />}
          detail={
            <>
              <Quantity value={total.jobs} /> jobs, all costs counted
            </>
          }
        />
        <Stat
          label="Spent working"
          value={percent(total.working, total.dollars)}
          detail="with a job in hand"
        />
        <Stat
          label="Lost to duds"
          value={<Money amount={duds.dollars} />}
          detail={
            duds.machines === 0
              ? "No start has failed"
              : `${counted(duds.machines, "machine")} never became ready`
          }
        />
      </Stats>
      <Card title="By day">
        {total.dollars > 0 ? (
          <BarChart
            label="Dollars by day and cause"
            rows={days}
            name={({ day }) => utcWords(day, { month: "short", day: "numeric" })}
            series={[...CAUSES]}
            unit="dollars"
          />
        ) : (
          <Empty icon={CircleDollarSign} title="Nothing was spent in this month" />
        )}
      </Card>
      <div className="grid grid-cols-1 gap-4 lg:grid-cols-2">
        <Statement report={report} />
        <Charges month={report.month} />
      </div>
      <PoolCosts report={report} />
      <MachineCosts report={report} />
    </>
  );
}
