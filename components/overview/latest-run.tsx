"use client";

import { useQuery } from "@tanstack/react-query";
import { Bot, BotOff } from "lucide-react";
import type { ReactNode } from "react";
import { ModelText } from "@/components/agent/model-text";
import { Verdict } from "@/components/agent/verdict";
import { trpc } from "@/components/client/trpc";
import { Status } from "@/components/status/status";
import { Card, CardLink } from "@/components/ui/card";
import { Empty, Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import type { RunDetail } from "@/server/agent/timeline";

const OFF = (
  <Empty icon={BotOff} title="The agent is off">
    No model is configured. The planner manages the fleet by itself.
  </Empty>
);

export function LatestRun(): ReactNode {
  const query = useQuery(trpc.overview.agent.queryOptions());
  return (
    <Card title="The agent's latest run" actions={<CardLink href="/agent">Agent</CardLink>}>
      <Loaded query={query}>
        {({ on, run }) => {
          if (!on) return OFF;
          return run ? <Run run={run} /> : <Empty icon={Bot} title="No run yet" />;
        }}
      </Loaded>
    </Card>
  );
}

function Run({ run }: { run: RunDetail }): ReactNode {
  return (
    <div className="flex h-full flex-col gap-3 text-[13px]">
      <div className="flex items-center gap-2">
        <span className="font-medium">Run {run.id}</span>
        <Status of="run" is={run.status} />
        <span className="ml-auto text-subtle">
          <Time at={run.started_at} />
        </span>
      </div>
      {run.error ? (
        <p className="line-clamp-4 text-subtle">{run.error}</p>
      ) : (
        <div className="max-h-28 overflow-clip">
          <ModelText>{run.turns.at(-1)?.text ?? ""}</ModelText>
        </div>
      )}
      {run.status !== "running" && (
        <div className="mt-auto border-t pt-3">
          <Verdict run={run} />
        </div>
      )}
    </div>
  );
}
