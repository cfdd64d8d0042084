"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { useWorkload } from "@/components/client/workload";
import { PoolPicker } from "@/components/pools/pool-picker";
import { useHasPools, usePool } from "@/components/pools/use-pool";
import { Page } from "@/components/ui/page";
import { Loaded } from "@/components/ui/states";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { HandOver, Observe } from "./autonomy";
import { Checks } from "./checks";
import { Interview } from "./interview";
import { Rollouts } from "./rollout";
import { Takeover } from "./takeover";
import { TrialRental } from "./trial";

export function GoLivePage(): ReactNode {
  const pool = usePool() ?? DEFAULT_POOL;
  const scope = useHasPools()
    ? " The checks and the trial are for one pool. Observing and handing over hold for all."
    : "";
  const query = useQuery(trpc.readiness.progress.queryOptions({ pool }));
  const isCurio = useWorkload().name === "curio";
  return (
    <Page
      title="Go live"
      actions={<PoolPicker one />}
      description={`Four steps from the sandbox to a fleet that runs by itself. The first two spend nothing.${scope}`}
    >
      <Loaded query={query}>
        {(progress) => (
          <>
            <Rollouts />
            {pool === DEFAULT_POOL && <Interview />}
            <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-2">
              <Checks checkup={progress.checkup} />
              <div className="flex min-w-0 flex-col gap-4">
                <Observe progress={progress} />
                <TrialRental progress={progress} />
                <HandOver progress={progress} />
              </div>
            </div>
            {isCurio && pool === DEFAULT_POOL && <Takeover />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
