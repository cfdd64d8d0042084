"use client";

import { useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { PerJob } from "@/components/client/workload";
import { hardware, Named } from "@/components/fleet/cells";
import { Card } from "@/components/ui/card";
import { Unknown } from "@/components/ui/facts";
import { Money, Quantity } from "@/components/ui/money";
import { Empty, Loaded } from "@/components/ui/states";
import { type Column, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { span } from "@/components/ui/time-words";
import { counted } from "@/server/core/format";
import type { HostRecord } from "@/server/reports/hosts";
import { BanButton } from "./ban-button";

function Record({ host: { rentals, duds, failures } }: { host: HostRecord }): ReactNode {
  const trouble = [duds > 0 && counted(duds, "dud"), failures > 0 && counted(failures, "failure")].filter(
    Boolean,
  );
  return (
    <>
      {counted(rentals, "rental")}
      {trouble.length > 0 && <span className="block text-warn text-xs">{trouble.join(", ")}</span>}
    </>
  );
}

const COLUMNS: Column<HostRecord>[] = [
  {
    header: "Host",
    cell: (row) => (
      <Named name={row.host_id} detail={[hardware(row), row.location].filter(Boolean).join(", ")} />
    ),
    sortBy: (row) => row.host_id,
  },
  {
    header: "Record",
    className: "whitespace-nowrap",
    cell: (row) => <Record host={row} />,
    sortBy: (row) => row.rentals,
  },
  {
    header: "Start-up",
    numeric: true,
    from: "md",
    cell: (row) => (row.startup_minutes === null ? <Unknown /> : span(row.startup_minutes)),
    sortBy: (row) => row.startup_minutes,
  },
  {
    header: "Rate",
    numeric: true,
    from: "sm",
    cell: (row) => <Quantity value={row.jobs_per_hour} unit="jobs/h" />,
    sortBy: (row) => row.jobs_per_hour,
  },
  {
    header: "Per job",
    label: <PerJob />,
    numeric: true,
    from: "md",
    cell: (row) => <Money amount={row.dollars_per_job} />,
    sortBy: (row) => row.dollars_per_job,
  },
  {
    header: "Last rented",
    numeric: true,
    from: "xl",
    cell: (row) => <Time at={row.last_rented_at} />,
    sortBy: (row) => Date.parse(row.last_rented_at),
  },
  { header: "Actions", hideHeader: true, numeric: true, cell: (row) => <BanButton hostId={row.host_id} /> },
];

export function Hosts(): ReactNode {
  const query = useQuery(trpc.offers.hosts.queryOptions());
  return (
    <Card
      flush
      title="Host history"
      description="The hosts of the latest rentals, each with its whole record."
    >
      <Loaded query={query}>
        {(hosts) => (
          <Table
            label="Hosts"
            rows={hosts}
            columns={COLUMNS}
            rowId={(row) => row.host_id}
            sortParam="sort-hosts"
            empty={<Empty icon={History} title="No host has been rented yet" />}
          />
        )}
      </Loaded>
    </Card>
  );
}
