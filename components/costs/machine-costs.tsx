"use client";

import { Server } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { PerJob } from "@/components/client/workload";
import { Named, rented } from "@/components/fleet/cells";
import { usePoolColumn } from "@/components/pools/pool-column";
import { Status } from "@/components/status/status";
import { Card } from "@/components/ui/card";
import { Money, Quantity } from "@/components/ui/money";
import { Empty } from "@/components/ui/states";
import { type Column, Table } from "@/components/ui/table";
import type { CostsReport } from "@/server/reports/costs";
import { CAUSES } from "./causes";

type Machine = CostsReport["machines"][number];

function moneyColumn(header: string, amountOf: (machine: Machine) => number | null): Column<Machine> {
  return { header, cell: (machine) => <Money amount={amountOf(machine)} />, sortBy: amountOf, numeric: true };
}

function mishapOf({ dud, outbid, state }: Machine): "dud" | "outbid" | null {
  if (outbid && (state === "stopped" || state === "gone")) return "outbid";
  return dud ? "dud" : null;
}

const COLUMNS: Column<Machine>[] = [
  {
    header: "Instance",
    sortBy: (machine) => machine.vast_id,
    cell: (machine) => (
      <Named
        name={
          <Link href={`/fleet/${machine.vast_id}`} prefetch={false} className="link">
            {machine.vast_id}
          </Link>
        }
        detail={rented(machine)}
      />
    ),
  },
  {
    header: "State",
    from: "sm",
    sortBy: (machine) => mishapOf(machine) ?? machine.state,
    cell: (machine) => {
      const mishap = mishapOf(machine);
      return mishap ? <Status of="rental" is={mishap} /> : <Status of="instance" is={machine.state} />;
    },
  },
  ...CAUSES.map(({ key, label }) => ({
    ...moneyColumn(label, (machine) => machine[key]),
    from: "xl" as const,
  })),
  {
    header: "Jobs",
    cell: ({ jobs }) => <Quantity value={jobs} />,
    sortBy: ({ jobs }) => jobs,
    numeric: true,
    from: "sm",
  },
  { ...moneyColumn("Per job", ({ dollars, jobs }) => (jobs > 0 ? dollars / jobs : null)), label: <PerJob /> },
  { ...moneyColumn("Total", ({ dollars }) => dollars), className: "font-medium" },
];

export function MachineCosts({ report: { machines, total } }: { report: CostsReport }): ReactNode {
  const isCut = total.machines > machines.length;
  return (
    <Card
      flush
      title="By machine"
      description={isCut && `The ${machines.length} dearest. The CSV has all ${total.machines}.`}
    >
      <Table
        label="Costs by machine"
        rows={machines}
        columns={usePoolColumn(COLUMNS)}
        rowId={({ id }) => id}
        empty={<Empty icon={Server} title="No machine was rented in this month" />}
      />
    </Card>
  );
}
