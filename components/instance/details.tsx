"use client";

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { MatchWorker } from "@/components/fleet/match-worker";
import { useHasPools } from "@/components/pools/use-pool";
import { Status } from "@/components/status/status";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Code } from "@/components/ui/code";
import { Fact, Facts } from "@/components/ui/facts";
import { Quantity } from "@/components/ui/money";
import { Time } from "@/components/ui/time";
import type { InstanceReport } from "@/server/reports/instance";

export function Details({ report, vastId }: { report: InstanceReport; vastId: number }): ReactNode {
  const { instance, ssh_host_key, min_jobs_per_hour } = report;
  const ours = instance.managed && instance.state !== "gone";
  const keyInDoubt = ours && ssh_host_key !== null && report.findings[0]?.ssh_error?.includes(ssh_host_key);
  const hasPools = useHasPools();
  const addresses = instance.ssh_addresses.map(({ host, port }) => `${host}:${port}`).join(" or ");
  return (
    <Card title="Details">
      <Facts>
        <Fact label="Rented">
          <Time at={instance.rented_at} /> {instance.rented_by && `by ${instance.rented_by}`}
        </Fact>
        {hasPools && <Fact label="Pool">{instance.pool}</Fact>}
        <Fact label="Host">{instance.host_id}</Fact>
        <Fact label="Location">{instance.location}</Fact>
        <Fact label="RAM">
          <Quantity value={instance.ram_gb} unit="GB" />
        </Fact>
        <Fact label="Image">{instance.image && <Code>{instance.image}</Code>}</Fact>
        {instance.outdated && (
          <Fact label="Launch">
            <Status of="worker" is="outdated" />
          </Fact>
        )}
        <Fact label="Label">{instance.label && <Code>{instance.label}</Code>}</Fact>
        <Fact label="Runner id">{report.runner_id}</Fact>
        <Fact label="Benchmark">
          <Quantity value={report.benchmark_jobs_per_hour} unit="jobs/h" />
          {min_jobs_per_hour !== null && <span className="text-subtle"> (minimum {min_jobs_per_hour})</span>}
        </Fact>
        <Fact label="Queue worker">{instance.worker_id && <Code>{instance.worker_id}</Code>}</Fact>
        <Fact label="SSH address">{addresses ? <Code>{addresses}</Code> : null}</Fact>
        {ours && (
          <Fact label="Shell">
            <Code>{`fleetwarden ssh ${vastId}`}</Code>
          </Fact>
        )}
        <Fact label="SSH host key">{ssh_host_key && <Code>{ssh_host_key}</Code>}</Fact>
      </Facts>
      <div className="mt-4 flex flex-col gap-4 empty:hidden">
        {keyInDoubt && <TrustNewKey vastId={vastId} />}
        {ours && (instance.worker_id === null || instance.worker_pinned) && (
          <MatchWorker pool={instance.pool} vastId={vastId} pinned={instance.worker_pinned} />
        )}
      </div>
    </Card>
  );
}

function TrustNewKey({ vastId }: { vastId: number }): ReactNode {
  const forget = useMutation(trpc.instance.forgetHostKey.mutationOptions());
  const readOnly = useReadOnlyReason();
  return (
    <div>
      <p className="mb-2 text-[13px] text-subtle">
        It now shows another host key, so SSH is not used. Some images make a new one at each start.
      </p>
      <Button
        size="sm"
        busy={forget.isPending}
        disabledReason={readOnly}
        onClick={() => forget.mutate({ vast_id: vastId })}
      >
        Trust the new key
      </Button>
    </div>
  );
}
