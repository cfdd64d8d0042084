"use client";

import { useMutation } from "@tanstack/react-query";
import { Play, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import type { Progress } from "@/server/setup/readiness/progress";

/** Shown only while a new `worker_image` is on its way, or has been stopped. */
export function Rollout({ rollout }: { rollout: Progress["rollout"] }): ReactNode {
  const disabledReason = useReadOnlyReason();
  const resume = useMutation(trpc.readiness.resumeRollout.mutationOptions());
  const update = useMutation(trpc.settings.update.mutationOptions());
  if (rollout.status === "done") return null;

  const stopped = rollout.status === "stopped";
  const actions = (
    <>
      {stopped && (
        <Button
          size="sm"
          icon={Play}
          busy={resume.isPending}
          disabledReason={disabledReason}
          onClick={() => resume.mutate()}
        >
          Resume
        </Button>
      )}
      <Button
        size="sm"
        icon={Undo2}
        busy={update.isPending}
        disabledReason={disabledReason}
        onClick={() => update.mutate({ worker_image: rollout.previous_image })}
      >
        Use the previous image
      </Button>
    </>
  );
  return (
    <Notice
      tone={stopped ? "bad" : "info"}
      title={stopped ? "Rollout stopped." : "Rollout under way."}
      actions={actions}
    >
      <span className="wrap-anywhere">{rollout.message}</span>
    </Notice>
  );
}
