import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";

/** Takes back a wake or a message that no run has handled yet. */
export function CancelButton({ triggerId, label }: { triggerId: number; label: string }): ReactNode {
  const cancel = useMutation(trpc.agent.cancel.mutationOptions());
  return (
    <Button
      variant="ghost"
      size="icon"
      icon={X}
      aria-label={label}
      busy={cancel.isPending}
      disabledReason={useReadOnlyReason()}
      onClick={() => cancel.mutate({ id: triggerId })}
    />
  );
}
