"use client";

import { useMutation } from "@tanstack/react-query";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { LOOKS } from "@/components/status/map";
import { Status } from "@/components/status/status";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Fact, Facts } from "@/components/ui/facts";
import { Money } from "@/components/ui/money";
import { Time } from "@/components/ui/time";
import { counted, dollars } from "@/server/core/format";
import type { Progress } from "@/server/setup/readiness/progress";

type Autonomy = Progress["autonomy"];

export function Observe({ progress }: { progress: Progress }): ReactNode {
  const { autonomy, observed } = progress;
  return (
    <Card
      title="2. Observe for a day"
      actions={<Choice level="observe" current={autonomy} label="Start observing" />}
    >
      <p className="text-[13px] text-subtle">
        Fleetwarden records what it would rent and release, and does neither. Run it beside your present tool,
        and compare.
      </p>
      {observed.length > 0 && (
        <ul aria-label="What would have been done" className="mt-3 space-y-2 text-[13px]">
          {observed.map(({ id, summary, reason, updated_at }) => (
            <li key={id}>
              <div className="flex items-center gap-2">
                <Status of="action" is="observed" />
                <span className="min-w-0 flex-1 font-medium">{summary}</span>
                <span className="text-subtle text-xs">
                  <Time at={updated_at} />
                </span>
              </div>
              <p className="wrap-anywhere mt-0.5 line-clamp-2 text-subtle text-xs">{reason}</p>
            </li>
          ))}
          <li>
            <Link href="/activity?status=observed" prefetch={false} className="link">
              All that would have been done
            </Link>
          </li>
        </ul>
      )}
    </Card>
  );
}

export function HandOver({ progress }: { progress: Progress }): ReactNode {
  const { autonomy, caps, cautions } = progress;
  const limit = (amount: number | null): ReactNode =>
    amount === null ? "No cap" : <Money amount={amount} />;
  const confirmation = [
    `It will rent up to ${counted(caps.max_instances, "machine")}, for up to ${dollars(caps.max_dollars_per_hour)} an hour, and destroy them, without asking.`,
    ...cautions,
  ];
  const choices = (
    <>
      <Choice level="approve" current={autonomy} label="Ask me first" />
      <Choice level="auto" current={autonomy} label="Act by itself" confirm={confirmation.join(" ")} />
    </>
  );
  return (
    <Card title="4. Hand over" actions={choices}>
      <p className="mb-3 text-[13px] text-subtle">
        Begin by approving each rental. When you agree with what it asks for, let it act within the{" "}
        <Link href="/settings" prefetch={false} className="link">
          caps
        </Link>
        .
      </p>
      <div className="text-[13px]">
        <Facts>
          <Fact label="Machines">{caps.max_instances}</Fact>
          <Fact label="An hour">{limit(caps.max_dollars_per_hour)}</Fact>
          <Fact label="A day">{limit(caps.max_dollars_per_day)}</Fact>
          <Fact label="A month">{limit(caps.max_dollars_per_month)}</Fact>
        </Facts>
      </div>
    </Card>
  );
}

interface ChoiceProps {
  level: Autonomy;
  current: Autonomy;
  label: string;
  /** What the operator must agree to first. */
  confirm?: string;
}

/** The level's badge while it is in force, and otherwise a button that chooses it. */
function Choice({ level, current, label, confirm }: ChoiceProps): ReactNode {
  const readOnlyReason = useReadOnlyReason();
  const [isAsking, setIsAsking] = useState(false);
  const update = useMutation(trpc.settings.update.mutationOptions({ onSuccess: () => setIsAsking(false) }));
  if (level === current) return <Status of="autonomy" is={level} />;

  const choose = (): void => update.mutate({ autonomy: level });
  return (
    <>
      <Button
        size="sm"
        icon={LOOKS.autonomy[level].icon}
        busy={update.isPending}
        disabledReason={readOnlyReason}
        onClick={confirm ? () => setIsAsking(true) : choose}
      >
        {label}
      </Button>
      {isAsking && (
        <ConfirmDialog
          title="Let Fleetwarden spend by itself?"
          description={confirm}
          confirmLabel={label}
          busy={update.isPending}
          onConfirm={choose}
          onClose={() => setIsAsking(false)}
        />
      )}
    </>
  );
}
