"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { QueueChart } from "@/components/demand/charts";
import { Flags } from "@/components/demand/flags";
import { LOOKS } from "@/components/status/map";
import { Card, CardLink } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { Page } from "@/components/ui/page";
import { Loaded } from "@/components/ui/states";
import { TONE_BACKGROUND, TONE_TEXT } from "@/components/ui/tone";
import type { Overview } from "@/server/reports/overview";
import { Figures } from "./figures";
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
            <Headline overview={overview} />
            <Figures overview={overview} />
            <div className="grid grid-cols-1 gap-4 lg:grid-cols-5">
              <NeedsYou overview={overview} className="lg:col-span-2" />
              <Card
                title="Queue and workers"
                className="lg:order-first lg:col-span-3"
                actions={<CardLink href="/demand">Demand</CardLink>}
              >
                <Loaded query={timeline}>{(data) => <QueueChart timeline={data} height={190} />}</Loaded>
              </Card>
              <Planner plan={overview.plan} className="lg:col-span-3" />
              <RecentActivity observing={overview.autonomy === "observe"} className="lg:col-span-2" />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Headline({ overview: { headline, demand } }: { overview: Overview }): ReactNode {
  const { icon: Icon, word, tone } = LOOKS.headline[headline.tone];
  return (
    <section
      aria-label="How things stand"
      className="flex flex-wrap items-center gap-x-4 gap-y-2 rounded-lg border bg-surface px-4 py-3.5 shadow-xs"
    >
      <div className="flex min-w-0 flex-1 basis-80 items-center gap-3">
        <span className={cn("grid size-9 shrink-0 place-items-center rounded-full", TONE_BACKGROUND[tone])}>
          <Icon role="img" aria-label={word} className={cn("size-5", TONE_TEXT[tone])} />
        </span>
        <p className="min-w-0 font-medium text-base sm:text-[17px]">{headline.text}</p>
      </div>
      {!demand.stale && <Flags demand={demand} />}
    </section>
  );
}
