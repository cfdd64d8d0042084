"use client";

import { useMutation } from "@tanstack/react-query";
import { FlaskConical, Plus, Skull } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { useWorkload } from "@/components/client/workload";
import { usePool } from "@/components/pools/use-pool";
import { Button } from "@/components/ui/button";

const JOBS_PER_CLICK = 40;

export function SandboxBar(): ReactNode {
  const readOnly = useReadOnlyReason();
  const { job } = useWorkload();
  const pool = usePool();
  const addWork = useMutation(
    trpc.sandbox.addWork.mutationOptions({
      onSuccess: () => toast(`${JOBS_PER_CLICK} ${job}s joined the queue.`),
    }),
  );
  const killWorkers = useMutation(
    trpc.sandbox.killWorkers.mutationOptions({ onSuccess: () => toast("Every worker was killed.") }),
  );
  return (
    <section
      aria-label="Sandbox"
      className="flex items-center gap-2 border-accent/15 border-b bg-accent-soft px-4 py-1.5 text-[13px] lg:px-6"
    >
      <FlaskConical className="size-4 shrink-0 text-accent max-sm:hidden" />
      <p className="mr-auto">
        <strong className="font-semibold text-accent">Sandbox</strong>
        <span className="block text-xs md:hidden">All simulated</span>
        <span className="ml-2 max-md:hidden">Machines, {job}s and dollars are simulated.</span>
      </p>
      <Button
        size="sm"
        className="h-7"
        icon={Plus}
        busy={addWork.isPending}
        disabledReason={readOnly}
        onClick={() => addWork.mutate({ jobs: JOBS_PER_CLICK, pool })}
      >
        Add work
      </Button>
      <Button
        size="sm"
        className="h-7"
        icon={Skull}
        busy={killWorkers.isPending}
        disabledReason={readOnly}
        onClick={() => killWorkers.mutate()}
      >
        Kill every worker
      </Button>
    </section>
  );
}
