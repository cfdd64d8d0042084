"use client";

import { useMutation } from "@tanstack/react-query";
import { BellOff, CircleCheck } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { Status } from "@/components/status/status";
import { Button, buttonClass } from "@/components/ui/button";
import { Code } from "@/components/ui/code";
import { Empty } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import type { AlertView } from "@/server/reports/alerts";

export function OpenAlerts({ alerts }: { alerts: AlertView[] }): ReactNode {
  if (alerts.length === 0) {
    return (
      <Empty icon={CircleCheck} title="No alert stands">
        Dead workers, stale data, low credit and the like appear here.
      </Empty>
    );
  }
  return (
    <ul className="divide-y">
      {alerts.map((alert) => (
        <OpenAlert key={alert.id} alert={alert} />
      ))}
    </ul>
  );
}

function OpenAlert({ alert }: { alert: AlertView }): ReactNode {
  const readOnlyReason = useReadOnlyReason();
  const acknowledge = useMutation(trpc.alerts.acknowledge.mutationOptions());
  return (
    <li className="flex flex-wrap items-start gap-x-4 gap-y-3 px-4 py-3">
      <div className="min-w-0 flex-1 basis-72">
        <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <Status of="severity" is={alert.severity} />
          <h3 className="wrap-anywhere font-medium">{alert.title}</h3>
        </div>
        <p className="wrap-anywhere mt-1.5 whitespace-pre-line text-[13px]">{alert.detail}</p>
        <p className="mt-1.5 text-subtle text-xs">
          <Code>{alert.kind}</Code> raised <Time at={alert.raised_at} />
          {alert.acknowledged_at && (
            <>
              , acknowledged by {alert.acknowledged_by} <Time at={alert.acknowledged_at} />
            </>
          )}
        </p>
      </div>
      <div className="flex items-center gap-2">
        {alert.acknowledged_at ? (
          <Status of="alert" is="acknowledged" />
        ) : (
          <Button
            size="sm"
            icon={BellOff}
            busy={acknowledge.isPending}
            disabledReason={readOnlyReason}
            onClick={() => acknowledge.mutate({ id: alert.id })}
          >
            Acknowledge
          </Button>
        )}
        {alert.path && alert.path !== "/alerts" && (
          <Link href={alert.path} prefetch={false} className={buttonClass({ size: "sm" })}>
            View
          </Link>
        )}
      </div>
    </li>
  );
}
