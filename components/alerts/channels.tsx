"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Send } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { Status } from "@/components/status/status";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Code } from "@/components/ui/code";
import { Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { counted } from "@/server/core/format";
import type { ChannelView } from "@/server/reports/alerts";

export function Channels(): ReactNode {
  const report = useQuery(trpc.alerts.channels.queryOptions());
  const noChannel = !report.data?.channels.some(({ configured }) => configured);
  return (
    <Card flush title="Channels" actions={<TestButton noChannel={noChannel} />}>
      <Loaded query={report}>
        {({ channels, heartbeat }) => (
          <ul className="divide-y">
            {[...channels, heartbeat].map((channel) => (
              <ChannelRow key={channel.label} channel={channel} />
            ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}

function TestButton({ noChannel }: { noChannel: boolean }): ReactNode {
  const readOnlyReason = useReadOnlyReason();
  const test = useMutation(
    trpc.alerts.test.mutationOptions({
      onSuccess({ results }) {
        const failures = results.filter(({ error }) => error !== null).length;
        if (failures === 0) toast.success(`The test reached ${counted(results.length, "channel")}.`);
        else toast.error(`The test did not reach ${counted(failures, "channel")}.`);
      },
    }),
  );
  return (
    <Button
      size="sm"
      icon={Send}
      busy={test.isPending}
      disabledReason={readOnlyReason ?? (noChannel && "Set a channel's variable, and restart.")}
      onClick={() => test.mutate()}
    >
      Send a test
    </Button>
  );
}

function ChannelRow({ channel }: { channel: ChannelView }): ReactNode {
  const { label, variable, configured, last_at, error, waiting } = channel;
  const state = !configured ? "off" : error ? "failing" : last_at ? "working" : "untried";
  return (
    <li className="px-4 py-3">
      <div className="flex items-center justify-between gap-3">
        <span className="font-medium">{label}</span>
        <Status of="channel" is={state} />
      </div>
      <p className="wrap-anywhere mt-1 text-subtle text-xs">
        {state === "off" && (
          <>
            Set <Code>{variable}</Code>
          </>
        )}
        {state === "untried" && "Nothing has been sent yet"}
        {state === "failing" && <span className="text-bad">{error}</span>}
        {state === "working" && (
          <>
            Last delivered <Time at={last_at} />
          </>
        )}
        {waiting > 0 && ` · ${counted(waiting, "message")} waiting`}
      </p>
    </li>
  );
}
