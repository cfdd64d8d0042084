"use client";

import Link from "next/link";
import type { ReactNode } from "react";
import { PerJob } from "@/components/client/workload";
import { usePool, withPool } from "@/components/pools/use-pool";
import { Card } from "@/components/ui/card";
import { Money, Quantity } from "@/components/ui/money";
import { type Column, Table } from "@/components/ui/table";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import type { CostsReport } from "@/server/reports/costs";
import { percent } from "./causes";

export function PoolCosts({ report: { pools, month, total } }: { report: CostsReport }): ReactNode {
  if (usePool() !== undefined || pools.every(({ pool }) => pool === DEFAULT_POOL)) return null;
  const columns: Column<CostsReport["pools"][number]>[] = [
    {
      header: "Pool",
      cell: ({ pool }) => (
        <Link href={withPool(`/costs?month=${month}`, pool)} prefetch={false} className="link font-medium">
          {pool}
        </Link>
      ),
    },
    { header: "Share", numeric: true, cell: ({ dollars }) => percent(dollars, total.dollars) },
    { header: "Jobs", numeric: true, from: "sm", cell: ({ jobs }) => <Quantity value={jobs} /> },
    {
      header: "Per job",
      label: <PerJob />,
      numeric: true,
      cell: ({ dollars, jobs }) => <Money amount={jobs > 0 ? dollars / jobs : null} />,
    },
    {
      header: "Total",
      numeric: true,
      className: "font-medium",
      cell: ({ dollars }) => <Money amount={dollars} />,
    },
  ];
  return (
    <Card flush title="By pool">
      <Table label="Costs by pool" rows={pools} columns={columns} rowId={({ pool }) => pool} empty={null} />
    </Card>
  );
}
