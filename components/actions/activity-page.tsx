"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronRight, ChevronsLeft, Download, ScrollText, SearchX } from "lucide-react";
import { createSerializer, parseAsInteger, parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { useSettled } from "@/components/client/use-settled";
import { PoolPicker } from "@/components/pools/pool-picker";
import { LOOKS } from "@/components/status/map";
import { Button, buttonClass } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { SearchBox, Select } from "@/components/ui/form";
import { Page } from "@/components/ui/page";
import { Empty, Loaded } from "@/components/ui/states";
import type { ActionKind, ActionStatus } from "@/server/db/types";
import { ActionTable } from "./action-table";

const PAGE_ROWS = 50;

const KINDS: Record<ActionKind, string> = {
  rent: "Rent",
  start: "Start",
  stop: "Stop",
  reboot: "Reboot",
  drain: "Drain",
  undrain: "Undrain",
  destroy: "Destroy",
  set_capacity: "Set capacity",
  adopt: "Adopt",
};
const ACTORS = { planner: "Planner", agent: "Agent", operator: "Operator" };
const STATUSES = Object.fromEntries(Object.entries(LOOKS.action).map(([status, { word }]) => [status, word]));

/** These URL parameters match the API's, so the export link can reuse them. */
const FILTER = {
  search: parseAsString,
  status: parseAsStringLiteral(Object.keys(STATUSES) as ActionStatus[]),
  kind: parseAsStringLiteral(Object.keys(KINDS) as ActionKind[]),
  actor: parseAsString,
  pool: parseAsString,
};
const withFilter = createSerializer(FILTER);

export function ActivityPage(): ReactNode {
  const [{ before, ...filter }, set] = useQueryStates({ ...FILTER, before: parseAsInteger });
  const input = {
    search: useSettled(filter.search) ?? undefined,
    status: filter.status ?? undefined,
    kind: filter.kind ?? undefined,
    actor: filter.actor ?? undefined,
    pool: filter.pool || undefined,
    before: before ?? undefined,
    limit: PAGE_ROWS,
  };
  const query = useQuery(trpc.actions.list.queryOptions(input, { placeholderData: keepPreviousData }));
  const narrow = (key: keyof typeof FILTER) => (value: string) => set({ [key]: value || null, before: null });

  const exportLink = (
    <a href={withFilter("/api/actions.csv", filter)} download className={buttonClass()}>
      <Download />
      Export CSV
    </a>
  );
  return (
    <Page
      title="Activity"
      description="Every request that reached the gate, and what became of it."
      actions={
        <>
          <PoolPicker />
          {exportLink}
        </>
      }
    >
      <div className="flex flex-wrap gap-2">
        <SearchBox
          label="Search words, names or an id"
          value={filter.search ?? ""}
          onChange={narrow("search")}
        />
        <Choice label="Status" options={STATUSES} value={filter.status} onChange={narrow("status")} />
        <Choice label="Kind" options={KINDS} value={filter.kind} onChange={narrow("kind")} />
        <Choice label="Actor" options={ACTORS} value={filter.actor} onChange={narrow("actor")} />
      </div>
      <Card flush>
        <Loaded query={query}>
          {({ actions, next_before }) => (
            <>
              <ActionTable
                actions={actions}
                empty={Object.values(filter).some(Boolean) ? NO_MATCH : NO_ACTIONS}
              />
              <Pager
                before={before}
                next={next_before}
                onTurn={(to) => set({ before: to }, { scroll: true })}
              />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}

const NO_MATCH = <Empty icon={SearchX} title="No action matches" />;
const NO_ACTIONS = (
  <Empty icon={ScrollText} title="The ledger is empty">
    Each rental, stop, reboot, drain and destroy is recorded here, and so is each refusal.
  </Empty>
);

interface ChoiceProps {
  label: string;
  options: Record<string, string>;
  value: string | null;
  onChange: (value: string) => void;
}

function Choice({ label, options, value, onChange }: ChoiceProps): ReactNode {
  return (
    <Select
      aria-label={label}
      className="max-sm:flex-1 max-sm:basis-36"
      value={value ?? ""}
      onChange={(e) => onChange(e.target.value)}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {Object.entries(options).map(([option, word]) => (
        <option key={option} value={option}>
          {word}
        </option>
      ))}
    </Select>
  );
}

interface PagerProps {
  before: number | null;
  next: number | null;
  onTurn: (before: number | null) => void;
}

function Pager({ before, next, onTurn }: PagerProps): ReactNode {
  if (before === null && next === null) return null;
  return (
    <div className="flex justify-between border-t px-4 py-2.5">
      <Button
        size="sm"
        icon={ChevronsLeft}
        disabledReason={before === null && "These are the newest."}
        onClick={() => onTurn(null)}
      >
        Newest
      </Button>
      <Button
        size="sm"
        disabledReason={next === null && "These are the oldest."}
        onClick={() => onTurn(next)}
      >
        Older
        <ChevronRight />
      </Button>
    </div>
  );
}
