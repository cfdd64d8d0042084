"use client";

import { useQuery } from "@tanstack/react-query";
import { Layers, Telescope, Users } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { BarChart } from "@/components/charts/bar-chart";
import { trpc } from "@/components/client/trpc";
import { usePoolColumn } from "@/components/pools/pool-column";
import { usePool } from "@/components/pools/use-pool";
import { Status } from "@/components/status/status";
import { Card } from "@/components/ui/card";
import { Unknown } from "@/components/ui/facts";
import { Quantity } from "@/components/ui/money";
import { Empty, Loaded } from "@/components/ui/states";
import { type Column, Table } from "@/components/ui/table";
import { span } from "@/components/ui/time-words";
import type { DemandReport } from "@/server/reports/demand";
import type { WorkerView } from "@/server/reports/queue-workers";
import { lookAhead } from "./look-ahead";

type JobType = DemandReport["queue"][number];
type Stage = DemandReport["pipeline"][number];

function count<T>(header: string, read: (row: T) => number | null, from?: Column<T>["from"]): Column<T> {
  return { header, from, numeric: true, sortBy: read, cell: (row) => <Quantity value={read(row)} /> };
}

function Wait({ row }: { row: JobType }): ReactNode {
  if (row.oldest_pending_seconds === null) return <Unknown />;
  const minutes = row.oldest_pending_seconds / 60;
  const late = row.wait_target_minutes !== null && minutes > row.wait_target_minutes;
  return (
    <span
      className={late ? "font-medium text-warn" : undefined}
    >{`${span(minutes)}${late ? ", late" : ""}`}</span>
  );
}

const TYPE_COLUMNS: Column<JobType>[] = [
  {
    header: "Type",
    className: "wrap-anywhere font-medium",
    cell: (row) => row.type,
    sortBy: (row) => row.type,
  },
  count("Queued", (row) => row.pending),
  count("Running", (row) => row.running),
  { header: "Oldest", numeric: true, cell: (row) => <Wait row={row} /> },
  {
    header: "Target",
    numeric: true,
    from: "sm",
    cell: (row) => (row.wait_target_minutes === null ? "none" : span(row.wait_target_minutes)),
  },
];

export function ByType({ demand }: { demand: DemandReport }): ReactNode {
  return (
    <Card flush title="By task type">
      <Table
        label="Demand by task type"
        rows={demand.queue}
        columns={usePoolColumn(TYPE_COLUMNS)}
        rowId={(row) => `${row.pool} ${row.type}`}
        empty={
          <Empty icon={Layers} title="No breakdown">
            The latest reading names no task type.
          </Empty>
        }
      />
    </Card>
  );
}

const STAGE_COLUMNS: Column<Stage>[] = [
  { header: "Pipeline", className: "wrap-anywhere", cell: (row) => row.pipeline },
  { header: "Stage", className: "wrap-anywhere font-medium", cell: (row) => row.stage },
  { header: "Jobs", numeric: true, cell: (row) => <Quantity value={row.jobs} /> },
];

export function Pipeline({ demand }: { demand: DemandReport }): ReactNode {
  const arrivals = lookAhead(demand.upcoming);
  return (
    <Card flush title="Look-ahead" description="Jobs in the pipeline, by when they will need a worker.">
      {arrivals.length > 0 ? (
        <div className="border-b p-4 last:border-0">
          <BarChart
            label="Jobs that are expected"
            rows={arrivals}
            name={(row) => `≤ ${span(row.withinMinutes)}`}
            series={[{ key: "jobs", label: "Expected jobs", tone: "info" }]}
            height={150}
          />
        </div>
      ) : (
        <div className="border-b last:border-0">
          <Empty icon={Telescope} title="Nothing is announced" />
        </div>
      )}
      <Table
        label="The pipeline's stages"
        rows={demand.pipeline}
        columns={STAGE_COLUMNS}
        rowId={(row) => `${row.pipeline} ${row.stage}`}
        empty={null}
      />
    </Card>
  );
}

function workerState({ alive, cordoned }: WorkerView): "silent" | "cordoned" | "alive" {
  if (!alive) return "silent";
  return cordoned ? "cordoned" : "alive";
}

const WORKER_COLUMNS: Column<WorkerView>[] = [
  {
    header: "Worker",
    className: "wrap-anywhere font-medium",
    sortBy: (row) => row.name,
    cell: ({ name, vast_id }) =>
      vast_id === null ? (
        <>
          {name} <span className="font-normal text-subtle">your own</span>
        </>
      ) : (
        <Link href={`/fleet/${vast_id}`} prefetch={false} className="link">
          {name}
        </Link>
      ),
  },
  { header: "State", cell: (row) => <Status of="worker" is={workerState(row)} />, sortBy: workerState },
  count("In hand", (row) => row.jobs_held),
  count("Done in 15 min", (row) => row.completed_last_15m, "sm"),
];

export function Workers(): ReactNode {
  const query = useQuery(trpc.demand.workers.queryOptions({ pool: usePool() }));
  const columns = usePoolColumn(WORKER_COLUMNS);
  return (
    <Card flush title="Workers" description="As the queue knows them.">
      <Loaded query={query}>
        {(workers) => (
          <Table
            label="Workers"
            rows={workers ?? []}
            columns={columns}
            rowId={(row) => `${row.pool} ${row.id}`}
            sortParam="sort-workers"
            empty={
              <Empty icon={Users} title={workers ? "The queue has no worker" : "The source lists no workers"}>
                {!workers && "A running instance counts as alive."}
              </Empty>
            }
          />
        )}
      </Loaded>
    </Card>
  );
}
