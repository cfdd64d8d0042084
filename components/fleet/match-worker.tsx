"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";
import { Field, Select } from "@/components/ui/form";
import { PaneSection } from "@/components/ui/side-pane";

/** Lets the operator match an instance to a worker whose name we cannot recognise. */
export function MatchWorker({
  vastId,
  pool,
  pinned,
}: {
  vastId: number;
  pool: string | null;
  pinned: boolean;
}): ReactNode {
  const workers = useQuery(trpc.demand.workers.queryOptions()).data?.filter(
    (worker) => worker.vast_id === null && worker.pool === pool,
  );
  const match = useMutation(trpc.fleet.match.mutationOptions());
  const readOnly = useReadOnlyReason();
  const [workerId, setWorkerId] = useState("");
  if (!pinned && !workers?.length) return null;

  const button = (
    <Button
      busy={match.isPending}
      disabledReason={readOnly ?? (!pinned && workerId === "" && "Choose a worker first.")}
      onClick={() => match.mutate({ vast_id: vastId, worker_id: pinned ? null : workerId })}
    >
      {pinned ? "Match by name again" : "Match"}
    </Button>
  );
  if (pinned) return <PaneSection title="Matched by hand">{button}</PaneSection>;
  return (
    <Field label="Its worker in the queue" help="Until it is matched, it is never assumed to be idle.">
      {(control) => (
        <div className="flex gap-2">
          <Select
            {...control}
            className="flex-1"
            value={workerId}
            onChange={(e) => setWorkerId(e.target.value)}
          >
            <option value="">Choose…</option>
            {workers?.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </Select>
          {button}
        </div>
      )}
    </Field>
  );
}
