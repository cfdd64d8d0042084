"use client";

import type { ReactNode } from "react";
import { TimeChart } from "@/components/charts/time-chart";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Money, Quantity } from "@/components/ui/money";
import { Notice } from "@/components/ui/notice";
import { type Column, Table } from "@/components/ui/table";
import { counted, dollars, duration } from "@/server/core/format";
import type { WhatIf } from "@/server/reports/what-if";
import type { Basis } from "./question";
import { meetsTarget, type Scenario, verdictOn } from "./verdict";

const NAMES = { current: "Current settings", changed: "With changes" };
const TONES = { current: "info", changed: "accent" } as const;

const COLUMNS: Column<Scenario>[] = [
  { header: "Settings", cell: (row) => <span className="font-medium">{NAMES[row.name]}</span> },
  { header: "Cost", numeric: true, cell: (row) => <Money amount={row.dollars} /> },
  {
    header: "Per job",
    numeric: true,
    from: "sm",
    cell: (row) => <Money amount={row.jobs > 0 ? row.dollars / row.jobs : null} />,
  },
  { header: "Jobs", numeric: true, from: "md", cell: (row) => <Quantity value={row.jobs} /> },
  { header: "Rentals", numeric: true, from: "md", cell: (row) => <Quantity value={row.rentals} /> },
  { header: "Idle", numeric: true, from: "lg", cell: (row) => <Money amount={row.dollars_by_cause.idle} /> },
  {
    header: "Start-ups",
    numeric: true,
    from: "lg",
    cell: ({ dollars_by_cause: bill }) => <Money amount={bill.starting + bill.downloads + bill.duds} />,
  },
  { header: "95% start within", numeric: true, cell: (row) => <Wait scenario={row} /> },
];

function Wait({ scenario }: { scenario: Scenario }): ReactNode {
  if (scenario.jobs_left > 0) return <Badge tone="bad">Work left undone</Badge>;
  const met = meetsTarget(scenario);
  return (
    <span className="inline-flex flex-wrap items-center justify-end gap-x-2 gap-y-1">
      <Quantity value={Math.ceil(scenario.p95_wait_minutes)} unit="min" />
      <Badge tone={met ? "good" : "warn"}>
        {met ? "Meets" : "Misses"} {duration(scenario.wait_target_minutes)}
      </Badge>
    </span>
  );
}

interface TimelineProps {
  title: string;
  scenarios: Scenario[];
  figure: "machines" | "wait_minutes";
}

function Timeline({ title, scenarios, figure }: TimelineProps): ReactNode {
  const [current, changed] = scenarios;
  const points = (current?.timeline ?? []).map((point, index) => ({
    at: point.at,
    current: point[figure],
    changed: changed?.timeline[index]?.[figure] ?? null,
  }));
  const series = scenarios.map(({ name }) => ({ key: name, label: NAMES[name], tone: TONES[name] }));
  return (
    <Card title={title} description="One simulated run">
      <TimeChart label={title} points={points} series={series} />
    </Card>
  );
}

export function Answer({ answer, machine }: { answer: WhatIf; machine: Basis["machine"] }): ReactNode {
  const { scenarios, minutes } = answer;
  const [current, changed] = scenarios;
  const verdict = current && verdictOn(current, changed);
  const period = minutes < 2_880 ? duration(minutes) : counted(Math.round(minutes / 1_440), "day");
  return (
    <>
      {verdict && (
        <Notice tone={verdict.tone} title={verdict.title}>
          {verdict.detail}
        </Notice>
      )}
      <Card
        title="Simulated results"
        description={`The last ${period} of demand; the mean of three runs.`}
        flush
      >
        <Table
          label="Simulated results"
          rows={scenarios}
          columns={COLUMNS}
          rowId={(row) => row.name}
          empty={null}
        />
      </Card>
      {minutes > 1 && (
        <div className="grid grid-cols-1 gap-4 lg:grid-cols-2">
          <Timeline title="Machines" scenarios={scenarios} figure="machines" />
          <Timeline title="Longest wait, in minutes" scenarios={scenarios} figure="wait_minutes" />
        </div>
      )}
      <p className="text-[13px] text-subtle">
        The replay starts with no machines and moves in steps of a minute. Each machine does{" "}
        {Math.round(machine.jobs_per_hour)} jobs an hour for {dollars(machine.dollars_per_hour)}, after a
        start-up of about {duration(machine.startup_minutes)} and {dollars(machine.download_dollars)} of
        downloads: your fleet's own figures, where it has any. The lowest bid is{" "}
        {Math.round(100 * machine.floor_share)}% of that price, and a job starts again if its machine is
        outbid. One rental in ten never starts, and a machine fails once in 100 hours. Your own workers,
        stopped disks, and daily and monthly caps are left out.
      </p>
    </>
  );
}
