"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { describeFailure } from "@/components/client/errors";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Field, FieldError, Input } from "@/components/ui/form";

const FIELDS = {
  name: { label: "Name", help: "Lower-case letters, digits and hyphens." },
  queues: {
    label: "Queues or job types",
    help: "With commas between. Leave it empty if the pool has a queue address of its own.",
  },
  image: {
    label: "Image",
    help: "Leave it empty to run what the pool default runs. With an image of its own, it inherits no scripts or variables.",
  },
};

export function AddPool(): ReactNode {
  const [isAsking, setIsAsking] = useState(false);
  return (
    <>
      <Button icon={Plus} disabledReason={useReadOnlyReason()} onClick={() => setIsAsking(true)}>
        Add a pool
      </Button>
      {isAsking && <AddPoolDialog onClose={() => setIsAsking(false)} />}
    </>
  );
}

function AddPoolDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [, setPool] = useQueryState("pool");
  const [texts, setTexts] = useState({ name: "", queues: "", image: "" });
  const banner = useQuery(trpc.overview.banner.queryOptions()).data;
  const addSamples = useMutation(trpc.sandbox.addPools.mutationOptions({ onSuccess: onClose }));
  const create = useMutation(
    trpc.pools.create.mutationOptions({
      meta: { quiet: true },
      onSuccess(_, { name }) {
        toast.success(`Added the pool ${name}.`);
        onClose();
        void setPool(name);
      },
    }),
  );

  function add(): void {
    const queues = texts.queues.split(",").flatMap((queue) => queue.trim() || []);
    const image = texts.image.trim();
    create.mutate({
      name: texts.name.trim(),
      ...(queues.length > 0 && { queue_names: queues }),
      ...(image && { worker_image: image }),
    });
  }

  return (
    <ConfirmDialog
      title="Add a pool"
      description="A pool serves its own queues with its own machines, under the fleet's caps. It may rent as soon as its jobs wait."
      confirmLabel="Add"
      busy={create.isPending}
      alternative={
        banner?.mode === "sandbox" &&
        !banner.term_check && (
          <Button busy={addSamples.isPending} onClick={() => addSamples.mutate()}>
            Add two samples
          </Button>
        )
      }
      onConfirm={add}
      onClose={onClose}
    >
      {(["name", "queues", "image"] as const).map((key) => (
        <Field key={key} {...FIELDS[key]}>
          {(control) => (
            <Input
              {...control}
              required={key === "name"}
              spellCheck={false}
              autoCapitalize="off"
              value={texts[key]}
              onChange={(event) => setTexts({ ...texts, [key]: event.target.value })}
            />
          )}
        </Field>
      ))}
      {create.error && <FieldError>{describeFailure(create.error)}</FieldError>}
    </ConfirmDialog>
  );
}
