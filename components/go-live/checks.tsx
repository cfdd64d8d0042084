"use client";

import { useMutation } from "@tanstack/react-query";
import { Stethoscope } from "lucide-react";
import type { ReactNode } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { usePool } from "@/components/pools/use-pool";
import { Status } from "@/components/status/status";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Code, Prose } from "@/components/ui/code";
import { Empty } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import type { Checkup } from "@/server/setup/readiness/run";

export function Checks({ checkup }: { checkup: Checkup | null }): ReactNode {
  const pool = usePool();
  const run = useMutation(trpc.readiness.check.mutationOptions());
  const button = (
    <Button
      size="sm"
      variant={checkup?.ok ? "secondary" : "primary"}
      icon={Stethoscope}
      busy={run.isPending}
      disabledReason={useReadOnlyReason()}
      onClick={() => run.mutate({ pool })}
    >
      Run the checks
    </Button>
  );
  const description = checkup ? (
    <>
      Last run <Time at={checkup.checked_at} />. <Code>fleetwarden doctor</Code> runs the same.
    </>
  ) : (
    "Nothing is rented."
  );
  return (
    <Card flush title="1. Check the set-up" description={description} actions={button}>
      {checkup ? (
        <ul className="divide-y">
          {checkup.checks.map((check) => (
            <CheckRow key={check.id} check={check} />
          ))}
        </ul>
      ) : (
        <Empty icon={Stethoscope} title="The checks have not been run">
          They try the vast.ai key, the demand source, the offer filter, the image setting, the SSH key, the
          worker address and the model, and send a test alert.
        </Empty>
      )}
    </Card>
  );
}

export function CheckRow({ check }: { check: Checkup["checks"][number] }): ReactNode {
  return (
    <li className="wrap-anywhere px-4 py-3">
      <div className="flex items-center justify-between gap-3">
        <h3 className="font-medium">{check.title}</h3>
        <Status of="check" is={check.status} />
      </div>
      <p className="mt-1 text-[13px] text-subtle">
        <Prose>{check.message}</Prose>
      </p>
      {check.fix && (
        <p className="mt-2 border-line-strong border-l-2 pl-3 text-[13px]">
          <Prose>{check.fix}</Prose>
        </p>
      )}
    </li>
  );
}
