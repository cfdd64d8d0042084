"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { OctagonX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Checkbox } from "@/components/ui/form";
import { Notice } from "@/components/ui/notice";
import { counted, dollars } from "@/server/core/format";
import type { Billing } from "@/server/reports/billing";

export function StopAllButton(): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button
        size="sm"
        icon={OctagonX}
        aria-label="Stop all"
        disabledReason={useReadOnlyReason()}
        onClick={() => setOpen(true)}
      >
        <span className="max-sm:hidden">Stop all</span>
      </Button>
      {open && <StopAllDialog onClose={() => setOpen(false)} />}
    </>
  );
}

/** Asks first, and then stays open to show what is left, until vast.ai has confirmed it all. */
function StopAllDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [drain, setDrain] = useState(false);
  const { data: billing, dataUpdatedAt } = useQuery(trpc.fleet.billing.queryOptions());
  const stopping = useMutation(trpc.fleet.stopAll.mutationOptions());

  if (stopping.data) {
    const latest = billing && dataUpdatedAt > stopping.submittedAt ? billing : stopping.data;
    return (
      <ConfirmDialog
        title="Stopping everything"
        description="Fleetwarden is paused, and rents nothing until you resume it. You may close this window."
        confirmLabel="Close"
        cancellable={false}
        onConfirm={onClose}
        onClose={onClose}
      >
        <Progress billing={latest} />
      </ConfirmDialog>
    );
  }
  return (
    <ConfirmDialog
      title={`Pause, and destroy ${billing ? counted(billing.instances.length, "machine") : "every machine"}?`}
      description="Every machine of ours goes, with its disk and any job that it holds. Other instances on the account are left alone."
      confirmLabel="Destroy everything"
      danger
      busy={stopping.isPending}
      onConfirm={() => stopping.mutate({ drain })}
      onClose={onClose}
    >
      <Checkbox
        label="Let the jobs in hand finish first, for up to 45 minutes"
        checked={drain}
        onChange={() => setDrain(!drain)}
      />
    </ConfirmDialog>
  );
}

function Progress({ billing }: { billing: Billing }): ReactNode {
  const { instances, stopping, still_listed, dollars_per_hour, listing_error } = billing;
  if (instances.length === 0 && !stopping) {
    return <Notice tone="good" title="vast.ai has confirmed it: nothing of ours is rented." />;
  }
  const left = `${counted(instances.length, "machine")} may still bill ${dollars(dollars_per_hour)} an hour.`;
  return (
    <Notice tone="warn" title={instances.length > 0 ? left : "Waiting for vast.ai's list to confirm it."}>
      {[...instances.map(({ vast_id, label }) => vast_id ?? label), ...still_listed].join(", ")}{" "}
      {instances.find(({ error }) => error)?.error ?? listing_error}
    </Notice>
  );
}
