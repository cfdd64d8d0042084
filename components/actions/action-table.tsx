"use client";

import { useQuery } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";
import { parseAsInteger, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { Status } from "@/components/status/status";
import { Badge } from "@/components/ui/badge";
import { Empty, Loaded } from "@/components/ui/states";
import { type Column, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { ActionView } from "@/server/reports/actions";
import { ActionPane } from "./action-pane";
import { billChange } from "./particulars";
import { who } from "./who";

/** For a request that came to nothing, why it did matters more than why it was made. */
function gist({ status, reason, outcome, note }: ActionView): string {
  if (note) return `Note: ${note}`;
  return (["refused", "withdrawn"].includes(status) && outcome) || reason;
}

const COLUMNS: Column<ActionView>[] = [
  {
    header: "Action",
    cell: (row) => (
      <>
        <span className="block font-medium">{row.summary}</span>
        <span className="wrap-anywhere line-clamp-1 text-subtle text-xs">{gist(row)}</span>
      </>
    ),
  },
  {
    header: "Status",
    cell: ({ status, count, created_at }) => (
      <span className="flex gap-1 max-sm:flex-col max-sm:items-start">
        <Status of="action" is={status} />
        {count > 1 && <Badge className="max-sm:hidden">×{count}</Badge>}
        <span className="text-subtle text-xs sm:hidden">
          <Time at={created_at} />
        </span>
      </span>
    ),
  },
  { header: "Who", from: "md", className: "whitespace-nowrap", cell: who, narrow: (row) => `By ${who(row)}` },
  {
    header: "Cost",
    from: "lg",
    numeric: true,
    className: "whitespace-nowrap",
    cell: (row) => row.status !== "awaiting_approval" && billChange(row.dollars_per_hour),
  },
  {
    header: "When",
    from: "sm",
    numeric: true,
    className: "text-subtle",
    cell: (row) => <Time at={row.created_at} />,
  },
];

/** A table of ledger rows. A clicked row opens in a side pane, and its id is kept in the URL. */
export function ActionTable({ actions, empty }: { actions: ActionView[]; empty: ReactNode }): ReactNode {
  const [openId, setOpenId] = useQueryState("action", parseAsInteger);
  return (
    <>
      <Table
        label="Actions"
        rows={actions}
        columns={COLUMNS}
        rowId={(row) => row.id}
        onOpen={(row) => setOpenId(row.id)}
        empty={empty}
      />
      {openId !== null && <ActionPane id={openId} onClose={() => setOpenId(null)} />}
    </>
  );
}

export function InstanceLedger({ vastId }: { vastId: number }): ReactNode {
  const query = useQuery(trpc.actions.list.queryOptions({ vast_id: vastId }));
  const empty = <Empty icon={ScrollText} title="Nothing has been asked of this instance" />;
  return <Loaded query={query}>{({ actions }) => <ActionTable actions={actions} empty={empty} />}</Loaded>;
}
