"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { usePoolNames } from "@/components/pools/use-pool";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { counted } from "@/server/core/format";

export function DeletePool({ name }: { name: string }): ReactNode {
  const [, setPool] = useQueryState("pool");
  const [isAsking, setIsAsking] = useState(false);
  const isDeleting = usePoolNames().some((pool) => pool.name === name && pool.deleting);
  const disabledReason = useReadOnlyReason() ?? (isDeleting && "It is being deleted already.");
  const fleet = useQuery(trpc.fleet.list.queryOptions({ pool: name }, { enabled: isAsking })).data;
  const remove = useMutation(
    trpc.pools.delete.mutationOptions({
      onSuccess() {
        toast.success(`The pool ${name} is being deleted.`);
        void setPool(null);
      },
    }),
  );
  const machines = fleet ? ` It has ${counted(fleet.instances.length, "machine")} now.` : "";
  return (
    <>
      <Button icon={Trash2} disabledReason={disabledReason} onClick={() => setIsAsking(true)}>
        Delete this pool
      </Button>
      {isAsking && (
        <ConfirmDialog
          danger
          title={`Delete the pool ${name}?`}
          description={`Its machines finish their jobs and are then destroyed.${machines} Its costs and activity are kept, and its settings are not. No other pool rents for its queues until you name them there, or take them out of ignored_queues.`}
          confirmLabel="Delete"
          busy={remove.isPending}
          onConfirm={() => remove.mutate({ name })}
          onClose={() => setIsAsking(false)}
        />
      )}
    </>
  );
}
