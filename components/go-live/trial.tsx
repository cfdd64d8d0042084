"use client";

import { useMutation } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { describeFailure } from "@/components/client/errors";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { useWorkload } from "@/components/client/workload";
import { usePool } from "@/components/pools/use-pool";
import { LOOKS } from "@/components/status/map";
import { Status } from "@/components/status/status";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Field, Input } from "@/components/ui/form";
import { Meter } from "@/components/ui/meter";
import { Money } from "@/components/ui/money";
import { Time } from "@/components/ui/time";
import { TONE_TEXT } from "@/components/ui/tone";
import type { Progress } from "@/server/setup/readiness/progress";
import type { Trial } from "@/server/setup/readiness/trial";

const SUGGESTED_DOLLARS = "5";

export function TrialRental({ progress: { trial, checkup } }: { progress: Progress }): ReactNode {
  const [isAsking, setIsAsking] = useState(false);
  const disabledReason =
    useReadOnlyReason() ??
    (trial?.outcome === "under_way" ? "A trial is under way." : !checkup?.ok && "Pass the checks first.");
  const actions = (
    <>
      {trial && <Status of="trial" is={trial.outcome} />}
      <Button size="sm" icon={FlaskConical} disabledReason={disabledReason} onClick={() => setIsAsking(true)}>
        Start a trial
      </Button>
    </>
  );
  return (
    <Card title="3. Rent one machine" actions={actions}>
      <p className="text-[13px] text-subtle">
        One rental, capped in cost, is followed through its first job and its drain. It needs work in the
        queue.
      </p>
      {trial && <Course trial={trial} />}
      {isAsking && <TrialDialog onClose={() => setIsAsking(false)} />}
    </Card>
  );
}

function Course({ trial }: { trial: Trial }): ReactNode {
  const next = trial.milestones.find(({ reached }) => !reached);
  return (
    <div className="mt-3 space-y-3 text-[13px]">
      <ol aria-label="Milestones" className="space-y-1.5">
        {trial.milestones.map((milestone) => {
          const current = trial.outcome === "under_way" ? "next" : "missed";
          const state = milestone.reached ? "reached" : milestone === next ? current : "ahead";
          const { icon: Icon, tone, word } = LOOKS.milestone[state];
          return (
            <li key={milestone.name} className="flex items-center gap-2">
              <Icon role="img" aria-label={word} className={cn("size-4 shrink-0", TONE_TEXT[tone])} />
              <span className={cn("flex-1", state === "ahead" && "text-subtle")}>{milestone.name}</span>
              {state === "next" && <Status of="instance" is={trial.state} />}
              <span className="text-subtle text-xs empty:hidden">
                {milestone.at && <Time at={milestone.at} />}
              </span>
            </li>
          );
        })}
      </ol>
      {trial.outcome === "failed" && <p className="wrap-anywhere text-bad">{trial.gone_reason}</p>}
      <Meter label="Spent of the trial's cap" value={trial.dollars_spent} max={trial.max_dollars} />
      <p className="flex flex-wrap justify-between gap-x-4 text-subtle">
        <span>
          <Money amount={trial.dollars_spent} /> of <Money amount={trial.max_dollars} />
        </span>
        {trial.vast_id !== null && (
          <Link href={`/fleet/${trial.vast_id}`} prefetch={false} className="link">
            Instance {trial.vast_id} and its logs
          </Link>
        )}
      </p>
    </div>
  );
}

function TrialDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [amount, setAmount] = useState(SUGGESTED_DOLLARS);
  const pool = usePool();
  const start = useMutation(
    trpc.readiness.trial.mutationOptions({ onSuccess: onClose, meta: { quiet: true } }),
  );
  const warning =
    useWorkload().name === "curio"
      ? " If vast-manager runs on this account, stop it first: after 15 minutes it destroys any labelled instance that has not registered with it."
      : "";
  return (
    <ConfirmDialog
      title="Rent one machine for a trial?"
      description={`The best offer is rented now, even while Fleetwarden only observes.${warning}`}
      confirmLabel="Rent"
      busy={start.isPending}
      onConfirm={() => start.mutate({ max_dollars: Number(amount), pool })}
      onClose={onClose}
    >
      <Field
        label="The most to spend, in dollars"
        help="Downloads included. The machine is released before it costs more."
        error={start.error && describeFailure(start.error)}
      >
        {(control) => (
          <Input
            {...control}
            type="number"
            required
            min={0.01}
            step="any"
            value={amount}
            onChange={(event) => setAmount(event.target.value)}
          />
        )}
      </Field>
    </ConfirmDialog>
  );
}
