"use client";

import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import Link from "next/link";
import { useParams } from "next/navigation";
import type { ReactNode } from "react";
import { InstanceLedger } from "@/components/actions/action-table";
import { problemOf } from "@/components/client/errors";
import { trpc } from "@/components/client/trpc";
import { hardware, Progress } from "@/components/fleet/cells";
import { InstanceActions } from "@/components/fleet/instance-actions";
import { Status } from "@/components/status/status";
import { buttonClass } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Page } from "@/components/ui/page";
import { Empty, Loaded } from "@/components/ui/states";
import type { InstanceView } from "@/server/reports/fleet";
import type { InstanceReport } from "@/server/reports/instance";
import { Cost } from "./cost";
import { Details } from "./details";
import { Findings } from "./findings";
import { Logs } from "./logs";
import { Pipeline } from "./pipeline";
import { Stages } from "./stages";

export function InstancePage(): ReactNode {
  const { vastId } = useParams<{ vastId: string }>();
  const isId = /^\d{1,10}$/.test(vastId);
  const query = useQuery(trpc.instance.detail.queryOptions({ vast_id: Number(vastId) }, { enabled: isId }));
  if (!isId || problemOf(query.error)?.code === "no_such_instance") return <NoSuchInstance />;

  const instance = query.data?.instance;
  return (
    <Page
      title={`Instance ${vastId}`}
      description={instance && <Standing instance={instance} />}
      actions={instance && instance.state !== "gone" && <InstanceActions instance={instance} />}
    >
      <Loaded query={query}>{(report) => <Cards report={report} vastId={Number(vastId)} />}</Loaded>
    </Page>
  );
}

function Standing({ instance }: { instance: InstanceView }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
      <Status of="instance" is={instance.state} />
      <span className="text-ink">{hardware(instance)}</span>
      {instance.state === "gone" ? instance.gone_reason : <Progress instance={instance} />}
    </div>
  );
}

function Cards({ report, vastId }: { report: InstanceReport; vastId: number }): ReactNode {
  const live = report.instance.state !== "gone";
  return (
    <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-3">
      <div className="flex min-w-0 flex-col gap-4 lg:col-span-2">
        <Findings report={report} />
        {report.pipeline && <Pipeline {...report.pipeline} />}
        <Logs vastId={vastId} live={live} />
        <Card title="Actions" flush>
          <InstanceLedger vastId={vastId} />
        </Card>
      </div>
      <div className="flex min-w-0 flex-col gap-4">
        <Stages stages={report.stages} deadline={report.stage_deadline} />
        <Cost instance={report.instance} dollars={report.dollars} />
        <Details report={report} vastId={vastId} />
      </div>
    </div>
  );
}

function NoSuchInstance(): ReactNode {
  const back = (
    <Link href="/fleet" className={buttonClass()}>
      Go to the fleet
    </Link>
  );
  return (
    <Page title="Instance">
      <Card>
        <Empty title="No such instance" icon={SearchX} action={back}>
          Fleetwarden has never seen an instance with this vast.ai id.
        </Empty>
      </Card>
    </Page>
  );
}
