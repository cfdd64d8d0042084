"use client";

import { History } from "lucide-react";
import { parseAsInteger, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { Status } from "@/components/status/status";
import { Code } from "@/components/ui/code";
import { Fact, Facts } from "@/components/ui/facts";
import { SidePane } from "@/components/ui/side-pane";
import { Empty } from "@/components/ui/states";
import { type Column, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { duration } from "@/server/core/format";
import type { AlertView } from "@/server/reports/alerts";

function minutesStood({ raised_at, cleared_at }: AlertView): number {
  return Math.max(0, Date.parse(cleared_at ?? raised_at) - Date.parse(raised_at)) / 60_000;
}

const COLUMNS: Column<AlertView>[] = [
  { header: "Alert", cell: (alert) => <span className="wrap-anywhere font-medium">{alert.title}</span> },
  { header: "Severity", cell: (alert) => <Status of="severity" is={alert.severity} />, from: "sm" },
  {
    header: "Lasted",
    cell: (alert) => duration(minutesStood(alert)),
    sortBy: minutesStood,
    numeric: true,
    from: "md",
    className: "whitespace-nowrap",
  },
  {
    header: "Cleared",
    cell: (alert) => <Time at={alert.cleared_at} />,
    sortBy: (alert) => alert.cleared_at,
    numeric: true,
  },
];

export function PastAlerts({ alerts }: { alerts: AlertView[] }): ReactNode {
  const [selectedId, select] = useQueryState("alert", parseAsInteger);
  const selected = alerts.find(({ id }) => id === selectedId);
  return (
    <>
      <Table
        label="Cleared alerts"
        rows={alerts}
        columns={COLUMNS}
        rowId={({ id }) => id}
        onOpen={({ id }) => select(id)}
        empty={<Empty icon={History} title="No alert has cleared yet" />}
      />
      {selected && (
        <SidePane
          title={selected.title}
          description={<Status of="alert" is="cleared" />}
          onClose={() => select(null)}
        >
          <p className="wrap-anywhere whitespace-pre-line">{selected.detail}</p>
          <Facts>
            <Fact label="Kind">
              <Code>{selected.kind}</Code>
            </Fact>
            <Fact label="Severity">
              <Status of="severity" is={selected.severity} />
            </Fact>
            <Fact label="Raised">
              <Time at={selected.raised_at} />
            </Fact>
            <Fact label="Lasted">{duration(minutesStood(selected))}</Fact>
            <Fact label="Acknowledged by">{selected.acknowledged_by ?? "Nobody"}</Fact>
          </Facts>
        </SidePane>
      )}
    </>
  );
}
