import { History as HistoryIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";
import { Code } from "@/components/ui/code";
import { Empty } from "@/components/ui/states";
import { type Column, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { SettingChangeView } from "@/server/reports/settings";

function written(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null);
}

const COLUMNS: Column<SettingChangeView>[] = [
  {
    header: "Change",
    cell: ({ key, before, after, actor }) => (
      <>
        <span className="wrap-anywhere mb-1 block font-medium font-mono">{key}</span>
        <span className="text-subtle">from</span> <Code>{written(before)}</Code>{" "}
        <span className="text-subtle">to</span> <Code>{written(after)}</Code>
        <span className="mt-1 block text-subtle text-xs sm:hidden">by {actor}</span>
      </>
    ),
  },
  { header: "Who", from: "sm", cell: (row) => row.actor, narrow: (row) => `By ${row.actor}` },
  { header: "When", numeric: true, className: "text-subtle", cell: (row) => <Time at={row.at} /> },
];

export function History({ changes }: { changes: SettingChangeView[] }): ReactNode {
  return (
    <Card flush title="Who changed what">
      <Table
        label="Changes to settings"
        rows={changes}
        columns={COLUMNS}
        rowId={(row) => row.id}
        empty={<Empty icon={HistoryIcon} title="No change to show" />}
      />
    </Card>
  );
}
