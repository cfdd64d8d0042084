"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { QueueChart } from "@/components/demand/charts";
import { Headline } from "@/components/demand/headline";
import { PoolPicker } from "@/components/pools/pool-picker";
import { usePool, withPool } from "@/components/pools/use-pool";
import { Card, CardLink } from "@/components/ui/card";
import { Page } from "@/components/ui/page";
import { Loaded } from "@/components/ui/states";
import { ConstraintNotice } from "./constraint";
import { Figures } from "./figures";
import { LatestRun } from "./latest-run";
import { NeedsYou } from "./needs-you";
import { Planner } from "./planner";
import { Pools } from "./pools";
import { RecentActivity } from "./recent-activity";

const CHART_MINUTES = 360;

export function OverviewPage(): ReactNode {
  const pool = usePool();
  const query = useQuery(trpc.overview.get.queryOptions({ pool }));
  const timeline = useQuery(trpc.demand.timeline.queryOptions({ minutes: CHART_MINUTES, pool }));
  return (
    <Page title="Overview" actions={<PoolPicker />}>
      <Loaded query={query}>
        {(overview) => (
          <>
            <Headline headline={overview.headline} demand={overview.demand} />
            {overview.pools.length === 1 && <ConstraintNotice constraint={overview.constraint} />}
            <Figures overview={overview} />
            {overview.pools.length > 1 && <Pools overview={overview} />}
            <div className="grid grid-cols-1 gap-4 md:grid-cols-2 xl:grid-cols-3">
              <NeedsYou needs={overview.needs} />
              <Card
                title="Queue and workers"
                className="md:order-first md:col-span-2"
                actions={<CardLink href={withPool("/demand", pool)}>Demand</CardLink>}
              >
                <Loaded query={timeline}>{(data) => <QueueChart timeline={data} height={170} />}</Loaded>
              </Card>
              {overview.pools.length === 1 && (
                <Planner plan={overview.plan} constraint={overview.constraint} />
              )}
              <LatestRun />
              <RecentActivity
                observing={overview.autonomy === "observe"}
                className={overview.pools.length > 1 ? "md:col-span-2" : undefined}
              />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
