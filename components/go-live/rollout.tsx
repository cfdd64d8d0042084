"use client";

import { useMutation } from "@tanstack/react-query";
import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { counted } from "@/server/core/format";
import type { Progress } from "@/server/readiness/progress";

/** Shown only while a new `worker_image` is on its way, or has been stopped. */
export function Rollout({ rollout }: { rollout: Progress["rollout"] }): ReactNode {
  const readOnlyReason = useReadOnlyReason();
  const update = useMutation(trpc.settings.update.mutationOptions());
  if (rollout.status === "done") return null;

  const stopped = rollout.status === "stopped";
  const back = (
    <Button
      size="sm"
      icon={Undo2}
      busy={update.isPending}
      disabledReason={readOnlyReason}
      onClick={() => update.mutate({ worker_image: rollout.previous_image })}
    >
      Go back to the previous image
    </Button>
  );
  return (
    <Notice
      tone={stopped ? "bad" : "info"}
      title={stopped ? "The rollout has stopped." : "A new image is rolling out."}
      actions={back}
    >
      <span className="wrap-anywhere">
        {rollout.message} {counted(rollout.outdated_instances, "machine still runs", "machines still run")}{" "}
        {rollout.previous_image}.
      </span>
    </Notice>
  );
}
