"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { QueueChart } from "@/components/demand/charts";
import { Headline } from "@/components/demand/headline";
import { Card, CardLink } from "@/components/ui/card";
import { Page } from "@/components/ui/page";
import { Loaded } from "@/components/ui/states";
import { Figures } from "./figures";
import { LatestRun } from "./latest-run";
import { NeedsYou } from "./needs-you";
import { Planner } from "./planner";
import { RecentActivity } from "./recent-activity";

const CHART_MINUTES = 360;

export function OverviewPage(): ReactNode {
  const query = useQuery(trpc.overview.get.queryOptions());
  const timeline = useQuery(trpc.demand.timeline.queryOptions({ minutes: CHART_MINUTES }));
  return (
    <Page title="Overview">
      <Loaded query={query}>
        {(overview) => (
          <>
            <Headline headline={overview.headline} demand={overview.demand} />
            <Figures overview={overview} />
            <div className="grid grid-cols-1 gap-4 md:grid-cols-2 xl:grid-cols-3">
              <NeedsYou needs={overview.needs} />
              <Card
                title="Queue and workers"
                className="md:order-first md:col-span-2"
                actions={<CardLink href="/demand">Demand</CardLink>}
              >
                <Loaded query={timeline}>{(data) => <QueueChart timeline={data} height={170} />}</Loaded>
              </Card>
              <Planner plan={overview.plan} />
              <LatestRun />
              <RecentActivity observing={overview.autonomy === "observe"} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
