import { useMutation } from "@tanstack/react-query";
import { Play, RotateCcw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";

export function AgentControls({ disabledReason }: { disabledReason: string | null }): ReactNode {
  const [confirming, setConfirming] = useState(false);
  const trigger = useMutation(trpc.agent.trigger.mutationOptions());
  const reset = useMutation(trpc.agent.reset.mutationOptions({ onSuccess: () => setConfirming(false) }));

  return (
    <>
      <Button icon={RotateCcw} disabledReason={disabledReason} onClick={() => setConfirming(true)}>
        Reset
      </Button>
      <Button
        variant="primary"
        icon={Play}
        busy={trigger.isPending}
        disabledReason={disabledReason}
        onClick={() => trigger.mutate()}
      >
        Trigger run now
      </Button>
      {confirming && (
        <ConfirmDialog
          title="Reset the conversation?"
          description="The model forgets its earlier runs, and a run in progress is cancelled. Objectives, notes, wakes, waiting messages, approvals and this timeline all stay. A fresh run starts at once."
          confirmLabel="Reset conversation"
          danger
          busy={reset.isPending}
          onConfirm={() => reset.mutate()}
          onClose={() => setConfirming(false)}
        />
      )}
    </>
  );
}
