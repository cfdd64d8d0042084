import Link from "next/link";
import type { ReactNode } from "react";
import { PerJob } from "@/components/client/workload";
import { Status } from "@/components/status/status";
import { Code } from "@/components/ui/code";
import { Fact, Facts } from "@/components/ui/facts";
import { Money, Quantity } from "@/components/ui/money";
import { PaneSection, SidePane } from "@/components/ui/side-pane";
import { Time } from "@/components/ui/time";
import type { InstanceView } from "@/server/reports/fleet";
import { hardware, Progress } from "./cells";
import { InstanceActions } from "./instance-actions";
import { MatchWorker } from "./match-worker";

export function InstancePane({
  instance,
  onClose,
}: {
  instance: InstanceView;
  onClose: () => void;
}): ReactNode {
  const { vast_id, diagnosis } = instance;
  const unmatched = instance.managed && instance.state !== "gone" && instance.worker_id === null;
  return (
    <SidePane
      title={vast_id === null ? "A new rental" : `Instance ${vast_id}`}
      description={
        vast_id !== null && (
          <Link href={`/fleet/${vast_id}`} className="link">
            Timeline, evidence and logs
          </Link>
        )
      }
      footer={instance.state !== "gone" && <InstanceActions instance={instance} />}
      onClose={onClose}
    >
      <div className="flex flex-wrap items-center gap-3">
        <Status of="instance" is={instance.state} />
        {instance.outdated && <Status of="worker" is="outdated" />}
        {instance.gone_reason ?? <Progress instance={instance} />}
      </div>
      {diagnosis && (
        <PaneSection title="Latest diagnosis">
          <Status of="finding" is={diagnosis.finding} />{" "}
          <span className="ml-1 text-subtle">
            <Time at={diagnosis.at} />
          </span>
          <p className="mt-2">{diagnosis.summary}</p>
        </PaneSection>
      )}
      <PaneSection title="Work and cost">
        <Work instance={instance} />
      </PaneSection>
      <PaneSection title="Rental">
        <Rental instance={instance} />
      </PaneSection>
      {vast_id !== null && (unmatched || instance.worker_pinned) && (
        <MatchWorker vastId={vast_id} pool={instance.pool} pinned={instance.worker_pinned} />
      )}
    </SidePane>
  );
}

function Work({ instance }: { instance: InstanceView }): ReactNode {
  return (
    <Facts>
      <Fact label="Price">
        <Money amount={instance.dollars_per_hour} per="h" />
      </Fact>
      <Fact label="Rate">
        <Quantity value={instance.jobs_per_hour} unit="jobs/h" />
      </Fact>
      <Fact label={<PerJob />}>
        <Money amount={instance.spent_per_job} />
      </Fact>
      <Fact label="Finished">
        <Quantity value={instance.jobs_completed} unit="jobs" />
      </Fact>
      <Fact label="Spent">
        <Money amount={instance.dollars_spent} />
      </Fact>
    </Facts>
  );
}

function Rental({ instance }: { instance: InstanceView }): ReactNode {
  return (
    <Facts>
      <Fact label="GPU">{hardware(instance)}</Fact>
      <Fact label="RAM">
        <Quantity value={instance.ram_gb} unit="GB" />
      </Fact>
      <Fact label="Host">{instance.host_id}</Fact>
      <Fact label="Location">{instance.location}</Fact>
      <Fact label="Rented">
        <Time at={instance.rented_at} /> {instance.rented_by && `by ${instance.rented_by}`}
      </Fact>
      <Fact label="Label">{instance.label && <Code>{instance.label}</Code>}</Fact>
      <Fact label="Image">{instance.image && <Code>{instance.image}</Code>}</Fact>
      <Fact label="vast.ai says">{instance.status_message}</Fact>
    </Facts>
  );
}
