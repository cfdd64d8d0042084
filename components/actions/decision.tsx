"use client";

import { useMutation } from "@tanstack/react-query";
import { Check, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { REQUESTS } from "@/components/fleet/requests";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Field, Textarea } from "@/components/ui/form";
import type { ActionView } from "@/server/reports/actions";

/** Approve and Reject, for a request that waits. */
export function Decision({ action }: { action: ActionView }): ReactNode {
  const readOnly = useReadOnlyReason();
  const [asking, setAsking] = useState<"approve" | "reject" | null>(null);
  const approve = useMutation(
    trpc.actions.approve.mutationOptions({
      onSuccess: ({ message }) => toast.success(message),
      onSettled: () => setAsking(null),
    }),
  );
  return (
    <>
      <Button
        variant="primary"
        icon={Check}
        busy={approve.isPending}
        disabledReason={readOnly}
        onClick={() => (action.kind === "destroy" ? setAsking("approve") : approve.mutate({ id: action.id }))}
      >
        Approve
      </Button>
      <Button icon={X} disabledReason={readOnly} onClick={() => setAsking("reject")}>
        Reject
      </Button>
      {asking === "approve" && (
        <ConfirmDialog
          danger
          title={`${action.summary}?`}
          description={REQUESTS.destroy.consequence}
          confirmLabel="Destroy"
          busy={approve.isPending}
          onConfirm={() => approve.mutate({ id: action.id })}
          onClose={() => setAsking(null)}
        />
      )}
      {asking === "reject" && <RejectDialog action={action} onClose={() => setAsking(null)} />}
    </>
  );
}

function RejectDialog({ action, onClose }: { action: ActionView; onClose: () => void }): ReactNode {
  const [note, setNote] = useState("");
  const reject = useMutation(trpc.actions.reject.mutationOptions({ onSuccess: onClose }));
  return (
    <ConfirmDialog
      title={`Reject: ${action.summary}`}
      description={
        action.actor === "planner" ? "The planner will not ask this again for an hour." : "The agent is told."
      }
      confirmLabel="Reject"
      busy={reject.isPending}
      onConfirm={() => reject.mutate({ id: action.id, note })}
      onClose={onClose}
    >
      <Field label="Note (optional)" help="The agent reads it, and it stays in the ledger.">
        {(control) => (
          <Textarea {...control} maxLength={1_000} value={note} onChange={(e) => setNote(e.target.value)} />
        )}
      </Field>
    </ConfirmDialog>
  );
}
