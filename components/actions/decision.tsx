"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Check, Undo2, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { REQUESTS } from "@/components/fleet/requests";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { useDialog } from "@/components/ui/dialog-host";
import { Field, Textarea } from "@/components/ui/form";
import type { ActionView } from "@/server/reports/actions";

const APPROVE = trpc.actions.approve.mutationOptions({ onSuccess: ({ message }) => toast.success(message) });

/** Approve and Reject, for a request that waits. */
export function Decision({ action }: { action: ActionView }): ReactNode {
  const readOnly = useReadOnlyReason();
  const open = useDialog();
  const approve = useMutation(APPROVE);
  return (
    <>
      <Button
        variant="primary"
        icon={Check}
        busy={approve.isPending}
        disabledReason={readOnly}
        onClick={() =>
          action.kind === "destroy"
            ? open((close) => <DestroyDialog action={action} onClose={close} />)
            : approve.mutate({ id: action.id })
        }
      >
        Approve
      </Button>
      <Button
        icon={X}
        disabledReason={readOnly}
        onClick={() => open((close) => <RejectDialog action={action} onClose={close} />)}
      >
        Reject
      </Button>
    </>
  );
}

export function UndoRejection({ id }: { id: number }): ReactNode {
  const readOnly = useReadOnlyReason();
  const onSuccess = (): void => void toast.success("The planner may ask again.");
  const undo = useMutation(trpc.actions.undoRejection.mutationOptions({ onSuccess }));
  return (
    <Button icon={Undo2} busy={undo.isPending} disabledReason={readOnly} onClick={() => undo.mutate({ id })}>
      Undo the rejection
    </Button>
  );
}

interface DialogProps {
  action: ActionView;
  onClose: () => void;
}

function DestroyDialog({ action, onClose }: DialogProps): ReactNode {
  const approve = useMutation({ ...APPROVE, onSettled: onClose });
  return (
    <ConfirmDialog
      danger
      title={`${action.summary}?`}
      description={REQUESTS.destroy.consequence}
      confirmLabel="Destroy"
      busy={approve.isPending}
      onConfirm={() => approve.mutate({ id: action.id })}
      onClose={onClose}
    />
  );
}

/** The planner replaces its proposal as the need changes. A rejection is meant for whichever now stands. */
function standsFor(opened: ActionView, each: ActionView): boolean {
  const subject = ["actor", "kind", "pool", "vast_id"] as const;
  return opened.actor === "planner"
    ? subject.every((key) => each[key] === opened[key])
    : each.id === opened.id;
}

function RejectDialog({ action: opened, onClose }: DialogProps): ReactNode {
  const waiting = useQuery(trpc.actions.approvals.queryOptions()).data?.waiting ?? [opened];
  const standing = waiting.find((each) => standsFor(opened, each));
  const action = standing ?? opened;
  const [note, setNote] = useState("");
  const reject = useMutation(trpc.actions.reject.mutationOptions({ onSuccess: onClose }));
  return (
    <ConfirmDialog
      title={`Reject: ${action.summary}`}
      description={
        action.actor === "planner"
          ? "The planner will not ask this again for an hour, unless you undo the rejection."
          : "The agent is told."
      }
      confirmLabel="Reject"
      busy={reject.isPending}
      disabledReason={!standing && "This request no longer waits."}
      onConfirm={() => reject.mutate({ id: action.id, note, or_newer: true })}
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
