"use client";

import { useMutation } from "@tanstack/react-query";
import { HeartHandshake } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { usePoolNames } from "@/components/pools/use-pool";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Field, Select } from "@/components/ui/form";
import { DEFAULT_POOL } from "@/server/core/pool-name";

export function AdoptButton({ vastId }: { vastId: number }): ReactNode {
  const [asking, setAsking] = useState(false);
  const [pool, setPool] = useState<string>(DEFAULT_POOL);
  const pools = usePoolNames().filter(({ deleting }) => !deleting);
  const adopt = useMutation(
    trpc.fleet.adopt.mutationOptions({
      onSuccess({ ssh_key_error }) {
        setAsking(false);
        if (ssh_key_error === null) toast.success(`Instance ${vastId} is now managed.`);
        else
          toast.warning(
            `Instance ${vastId} is now managed, but the SSH key was not attached: ${ssh_key_error}`,
          );
      },
    }),
  );
  return (
    <>
      <Button
        size="sm"
        icon={HeartHandshake}
        disabledReason={useReadOnlyReason()}
        onClick={() => setAsking(true)}
      >
        Adopt
      </Button>
      {asking && (
        <ConfirmDialog
          title={`Adopt instance ${vastId}?`}
          description="It is not restarted. Our SSH key is attached, it counts against the caps, and from now on it may be drained and destroyed like any rental."
          confirmLabel="Adopt"
          busy={adopt.isPending}
          onConfirm={() => adopt.mutate({ vast_id: vastId, pool })}
          onClose={() => setAsking(false)}
        >
          {pools.length > 1 && (
            <Field label="The pool whose queue it serves">
              {(control) => (
                <Select {...control} value={pool} onChange={(event) => setPool(event.target.value)}>
                  {pools.map(({ name }) => (
                    <option key={name}>{name}</option>
                  ))}
                </Select>
              )}
            </Field>
          )}
        </ConfirmDialog>
      )}
    </>
  );
}
