"use client";

import { useQuery } from "@tanstack/react-query";
import { BadgeCheck, History } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { Status } from "@/components/status/status";
import { Card } from "@/components/ui/card";
import { Fact, Facts } from "@/components/ui/facts";
import { Page } from "@/components/ui/page";
import { PaneSection } from "@/components/ui/side-pane";
import { Empty, Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { dollars } from "@/server/core/format";
import type { ActionView } from "@/server/reports/actions";
import { ActionTable } from "./action-table";
import { Decision } from "./decision";
import { billChange, Particulars } from "./particulars";
import { who } from "./who";

export function ApprovalsPage(): ReactNode {
  const query = useQuery(trpc.actions.approvals.queryOptions());
  return (
    <Page
      title="Approvals"
      description="An approval is for these exact terms, works once, and passes the gate again."
    >
      <Loaded query={query}>
        {({ waiting, decided }) => (
          <>
            {waiting.map((action) => (
              <Proposal key={action.id} action={action} />
            ))}
            {waiting.length === 0 && (
              <Card>
                <Empty icon={BadgeCheck} title="Nothing waits for approval">
                  The planner and the agent ask here when autonomy is set to approve, or a safety rule calls
                  for you.
                </Empty>
              </Card>
            )}
            <Card flush title="Earlier requests">
              <ActionTable actions={decided} empty={<Empty icon={History} title="None yet" />} />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function cost({ dollars_per_hour, args }: ActionView): string {
  const ceiling = args.max_dollars_per_hour;
  const change = billChange(dollars_per_hour) ?? "No change to the bill by itself";
  return typeof ceiling !== "number" ? change : `${change}, and at most ${dollars(ceiling)}/h a machine`;
}

function Proposal({ action }: { action: ActionView }): ReactNode {
  return (
    <Card flush title={action.summary} actions={<Status of="action" is={action.status} />}>
      <div className="grid grid-cols-1 lg:grid-cols-5">
        <div className="flex flex-col gap-4 p-4 lg:col-span-3">
          <Facts>
            <Fact label="Who asks">
              The {who(action)}, <Time at={action.created_at} />
            </Fact>
            <Fact label="Why">{action.reason}</Fact>
            <Fact label="Why you">{action.outcome}</Fact>
            <Fact label="Cost">
              <span className="font-medium">{cost(action)}</span>
            </Fact>
            <Fact label="Expires">
              <Time at={action.expires_at} />
            </Fact>
            {action.vast_id !== null && (
              <Fact label="Instance">
                <Link href={`/fleet/${action.vast_id}`} className="link">
                  {action.vast_id}
                </Link>
              </Fact>
            )}
          </Facts>
          <div className="mt-auto flex gap-2 max-sm:*:h-11 max-sm:*:flex-1">
            <Decision action={action} />
          </div>
        </div>
        <div className="bg-page/60 p-4 text-[13px] max-lg:border-t lg:col-span-2 lg:border-l">
          <PaneSection title="Evidence">
            <Particulars of={action.evidence} />
          </PaneSection>
        </div>
      </div>
    </Card>
  );
}
