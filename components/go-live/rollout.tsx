"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Play, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { useHasPools, usePool } from "@/components/pools/use-pool";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import type { PoolRollout } from "@/server/reports/rollout";

const HEADINGS = {
  rolling: { tone: "info", title: "Rollout under way" },
  stopped: { tone: "bad", title: "Rollout stopped" },
  done: { tone: "neutral", title: "Outdated machines" },
} as const;

/** A notice for each pool that has outdated machines, or whose new launch has failed. */
export function Rollouts(): ReactNode {
  const hasPools = useHasPools();
  const rollouts = useQuery(trpc.readiness.rollouts.queryOptions({ pool: usePool() })).data?.rollouts ?? [];
  return rollouts
    .filter(({ status, left_alone }) => status !== "done" || left_alone > 0)
    .map((rollout) => <Rollout key={rollout.pool} rollout={rollout} namesPool={hasPools} />);
}

function Rollout({ rollout, namesPool }: { rollout: PoolRollout; namesPool: boolean }): ReactNode {
  const { pool, status, image, previous_image } = rollout;
  const disabledReason = useReadOnlyReason();
  const resume = useMutation(trpc.readiness.resumeRollout.mutationOptions());
  const goBack = useMutation(trpc.readiness.goBack.mutationOptions());
  const actions = (
    <>
      {status !== "rolling" && (
        <Button
          size="sm"
          icon={Play}
          busy={resume.isPending}
          disabledReason={disabledReason}
          onClick={() => resume.mutate({ pool })}
        >
          {status === "stopped" ? "Resume" : "Replace them"}
        </Button>
      )}
      {status !== "done" && previous_image !== null && (
        <Button
          size="sm"
          icon={Undo2}
          busy={goBack.isPending}
          disabledReason={disabledReason}
          onClick={() => goBack.mutate({ pool })}
        >
          Use the previous {previous_image === image ? "settings" : "image and settings"}
        </Button>
      )}
    </>
  );
  const { tone, title } = HEADINGS[status];
  return (
    <Notice tone={tone} title={`${title}${namesPool ? ` in ${pool}` : ""}.`} actions={actions}>
      <span className="wrap-anywhere">{rollout.message}</span>
    </Notice>
  );
}
