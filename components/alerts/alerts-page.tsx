"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { Card } from "@/components/ui/card";
import { Page } from "@/components/ui/page";
import { Loaded } from "@/components/ui/states";
import { Channels } from "./channels";
import { OpenAlerts } from "./open-alerts";
import { PastAlerts } from "./past-alerts";

export function AlertsPage(): ReactNode {
  const alerts = useQuery(trpc.alerts.list.queryOptions());
  return (
    <Page
      title="Alerts"
      description="Each incident is sent once, and again when it clears. A critical one repeats until someone acknowledges it."
    >
      <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-3">
        <div className="flex min-w-0 flex-col gap-4 xl:col-span-2">
          <Card flush title="Open">
            <Loaded query={alerts}>{({ open }) => <OpenAlerts alerts={open} />}</Loaded>
          </Card>
          <Card flush title="Cleared">
            <Loaded query={alerts}>{({ past }) => <PastAlerts alerts={past} />}</Loaded>
          </Card>
        </div>
        <Channels />
      </div>
    </Page>
  );
}
