"use client";

import { useQuery } from "@tanstack/react-query";
import Link from "next/link";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { Status } from "@/components/status/status";
import { Code } from "@/components/ui/code";
import { Fact, Facts } from "@/components/ui/facts";
import { PaneSection, SidePane } from "@/components/ui/side-pane";
import { Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import type { ActionView } from "@/server/reports/actions";
import { Decision, UndoRejection } from "./decision";
import { billChange, Particulars } from "./particulars";
import { who } from "./who";

export function ActionPane({ id, onClose }: { id: number; onClose: () => void }): ReactNode {
  const query = useQuery(trpc.actions.get.queryOptions({ id }));
  return (
    <SidePane
      title={query.data?.summary ?? "Action"}
      description={`Action ${id}`}
      footer={query.data && choicesFor(query.data)}
      onClose={onClose}
    >
      <Loaded query={query}>
        {(action) => (
          <>
            <Record action={action} />
            <PaneSection title="What the gate knew">
              <Particulars of={action.evidence} />
            </PaneSection>
            <PaneSection title="Arguments">
              <Particulars of={action.args} />
            </PaneSection>
          </>
        )}
      </Loaded>
    </SidePane>
  );
}

function choicesFor(action: ActionView): ReactNode {
  if (action.status === "awaiting_approval") return <Decision action={action} />;
  const silences = action.silent_until !== null && Date.parse(action.silent_until) > Date.now();
  return silences && <UndoRejection id={action.id} />;
}

function linkTo(href: string, text: string | number): ReactNode {
  return (
    <Link href={href} prefetch={false} className="link">
      {text}
    </Link>
  );
}

function Record({ action }: { action: ActionView }): ReactNode {
  const { vast_id, run_id, parent_id } = action;
  const optional = {
    Outcome: action.outcome,
    Code: action.code && <Code>{action.code}</Code>,
    Cost: billChange(action.dollars_per_hour),
    Repeats: action.count > 1 && (
      <>
        {action.count} times, the last <Time at={action.updated_at} />
      </>
    ),
    "Decided by": action.decided_by,
    Note: action.note,
    Instance: vast_id !== null && linkTo(`/fleet/${vast_id}`, vast_id),
    "Agent run": run_id !== null && linkTo(`/agent?run=${run_id}`, run_id),
    "Follows from": parent_id !== null && linkTo(`/activity?action=${parent_id}`, `action ${parent_id}`),
  };
  return (
    <Facts>
      <Fact label="Status">
        <Status of="action" is={action.status} />
      </Fact>
      <Fact label="Asked">
        <Time at={action.created_at} /> by {who(action)}
      </Fact>
      <Fact label="Reason">{action.reason}</Fact>
      {Object.entries(optional).map(
        ([label, value]) =>
          value && (
            <Fact key={label} label={label}>
              {value}
            </Fact>
          ),
      )}
    </Facts>
  );
}
