"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { PoolPicker } from "@/components/pools/pool-picker";
import { useMixesPools, usePool } from "@/components/pools/use-pool";
import { Card } from "@/components/ui/card";
import { Unknown } from "@/components/ui/facts";
import { Quantity } from "@/components/ui/money";
import { Page } from "@/components/ui/page";
import { Segmented } from "@/components/ui/segmented";
import { Stat, Stats } from "@/components/ui/stat";
import { Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { span } from "@/components/ui/time-words";
import type { Overview } from "@/server/reports/overview";
import { ByType, Pipeline, Workers } from "./breakdown";
import { MachinesChart, QueueChart, WaitChart } from "./charts";
import { Headline } from "./headline";

const RANGE_MINUTES = {
  "15m": 15,
  "1h": 60,
  "6h": 360,
  "24h": 1_440,
  "7d": 10_080,
  "30d": 43_200,
  "1y": 525_600,
};
const RANGES = Object.keys(RANGE_MINUTES) as (keyof typeof RANGE_MINUTES)[];

export function DemandPage(): ReactNode {
  const [range, setRange] = useQueryState("range", parseAsStringLiteral(RANGES).withDefault("6h"));
  const pool = usePool();
  const query = useQuery(trpc.overview.get.queryOptions({ pool }));
  const timeline = useQuery(
    trpc.demand.timeline.queryOptions(
      { minutes: RANGE_MINUTES[range], pool },
      { placeholderData: keepPreviousData },
    ),
  );
  const isMixed = useMixesPools();
  const options = RANGES.map((value) => ({ value, label: value }));
  return (
    <Page
      title="Demand"
      description={
        query.data?.demand.observed_at ? (
          <>
            The queue, as read <Time at={query.data.demand.observed_at} />.
          </>
        ) : (
          "The queue has not been read yet."
        )
      }
      actions={
        <>
          <PoolPicker />
          <Segmented label="Time range" value={range} options={options} onChange={setRange} />
        </>
      }
    >
      <Loaded query={query}>
        {({ demand, headline, missed_target }) => (
          <>
            <Headline headline={headline} demand={demand} />
            <Figures demand={demand} missed_target={missed_target} />
            <Card title="Queue and workers">
              <Loaded query={timeline}>{(data) => <QueueChart timeline={data} height={260} />}</Loaded>
            </Card>
            <div className="grid grid-cols-1 gap-4 lg:grid-cols-2">
              <Card
                title={
                  isMixed ? "The longest wait against the shortest target" : "The wait against its target"
                }
              >
                <Loaded query={timeline}>
                  {(data) => <WaitChart timeline={data} targetMinutes={demand.wait_target_minutes} />}
                </Loaded>
              </Card>
              <Card title="Rented machines">
                <Loaded query={timeline}>{(data) => <MachinesChart timeline={data} />}</Loaded>
              </Card>
              <ByType demand={demand} />
              <Pipeline demand={demand} />
            </div>
            <Workers />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Figures({ demand, missed_target: late }: Pick<Overview, "demand" | "missed_target">): ReactNode {
  const waitMinutes = demand.oldest_pending_seconds === null ? null : demand.oldest_pending_seconds / 60;
  const target = useMixesPools() ? "Shortest target" : "Target";
  const noWait = demand.pending === 0 ? "None" : <Unknown />;
  return (
    <Stats>
      <Stat label="Queued" value={<Quantity value={demand.pending} unit="jobs" />} />
      <Stat label="Running" value={<Quantity value={demand.running} unit="jobs" />} />
      <Stat
        label="Alive workers"
        value={<Quantity value={demand.alive_workers} />}
        detail={demand.workers_dead && "None can take the work"}
      />
      <Stat
        label="Oldest wait"
        value={waitMinutes === null ? noWait : span(waitMinutes)}
        tone={late ? "warn" : undefined}
        detail={
          late
            ? `Past a target of ${span(late.target_minutes)}`
            : `${target}: ${span(demand.wait_target_minutes)}`
        }
      />
      <Stat
        label="Finished"
        value={<Quantity value={demand.throughput.completed_last_15m} unit="jobs" />}
        detail="In the last 15 min"
      />
    </Stats>
  );
}
