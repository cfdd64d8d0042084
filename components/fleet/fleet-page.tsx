"use client";

import { useQuery } from "@tanstack/react-query";
import { History, SearchX, Server } from "lucide-react";
import Link from "next/link";
import { parseAsInteger, parseAsStringLiteral, useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { trpc } from "@/components/client/trpc";
import { Rollouts } from "@/components/go-live/rollout";
import { usePoolColumn } from "@/components/pools/pool-column";
import { PoolPicker } from "@/components/pools/pool-picker";
import { usePool } from "@/components/pools/use-pool";
import { StageWord } from "@/components/status/status";
import { buttonClass } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { SearchBox, Select } from "@/components/ui/form";
import { Page } from "@/components/ui/page";
import { Segmented } from "@/components/ui/segmented";
import { Empty, Loaded } from "@/components/ui/states";
import { Table } from "@/components/ui/table";
import { counted, dollars } from "@/server/core/format";
import type { FleetReport, InstanceView } from "@/server/reports/fleet";
import { MANAGED_COLUMNS, PAST_COLUMNS, STAGES, UNMANAGED_COLUMNS } from "./columns";
import { FleetActions } from "./instance-actions";
import { InstancePane } from "./instance-pane";

const VIEWS = [
  { value: "current", label: "Current" },
  { value: "past", label: "Past" },
] as const;

interface ListProps {
  instances: InstanceView[];
  isShown: (instance: InstanceView) => boolean;
  onOpen: (instance: InstanceView) => void;
}

function matches(instance: InstanceView, search: string): boolean {
  const { vast_id, label, gpu_name, location, host_id, image } = instance;
  const text = [vast_id, label, gpu_name, location, host_id, image].join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

function describe(fleet: FleetReport): string {
  const ours = fleet.instances.filter((instance) => instance.managed);
  return `${counted(ours.length, "instance")} of ours, at ${dollars(fleet.dollars_per_hour)} an hour.`;
}

export function FleetPage(): ReactNode {
  const [view, setView] = useQueryState(
    "view",
    parseAsStringLiteral(["current", "past"]).withDefault("current"),
  );
  const [search, setSearch] = useQueryState("q", { defaultValue: "" });
  const [stage, setStage] = useQueryState("stage", { defaultValue: "" });
  const [openId, setOpenId] = useQueryState("instance", parseAsInteger);

  const pool = usePool();
  const fleet = useQuery(trpc.fleet.list.queryOptions({ pool }));
  const current = fleet.data?.instances.find((instance) => instance.id === openId);
  // If an instance is destroyed while its pane is open, look for it among the past instances.
  const needsPast = view === "past" || (openId !== null && fleet.isSuccess && !current);
  const past = useQuery(trpc.fleet.past.queryOptions({ pool }, { enabled: needsPast }));
  const open = current ?? past.data?.find((instance) => instance.id === openId);

  const list = {
    isShown: (row: InstanceView) =>
      matches(row, search) && (view === "past" || !stage || row.state === stage),
    onOpen: (row: InstanceView) => setOpenId(row.id),
  };
  return (
    <Page
      title="Fleet"
      actions={<PoolPicker />}
      description={fleet.data ? describe(fleet.data) : "The instances on the vast.ai account."}
    >
      <Rollouts />
      <div className="flex flex-wrap items-center gap-2">
        <Segmented label="Instances" value={view} options={VIEWS} onChange={setView} />
        {view === "current" && (
          <Select
            aria-label="Stage"
            className="max-sm:flex-1"
            value={stage}
            onChange={(e) => setStage(e.target.value)}
          >
            <option value="">Every stage</option>
            {STAGES.filter((state) => state !== "gone").map((state) => (
              <option key={state} value={state}>
                <StageWord state={state} />
              </option>
            ))}
          </Select>
        )}
        <SearchBox label="Search id, GPU, host or place" value={search} onChange={setSearch} />
      </div>
      {view === "past" ? (
        <Loaded query={past}>{(instances) => <Past {...list} instances={instances} />}</Loaded>
      ) : (
        <Loaded query={fleet}>
          {({ instances }) => (
            <>
              <Managed {...list} instances={instances.filter((instance) => instance.managed)} />
              <Unmanaged {...list} instances={instances.filter((instance) => !instance.managed)} />
            </>
          )}
        </Loaded>
      )}
      {open && <InstancePane instance={open} onClose={() => setOpenId(null)} />}
    </Page>
  );
}

const NO_MATCH = <Empty icon={SearchX} title="No instance matches" />;

const NOTHING_RENTED = (
  <Empty
    icon={Server}
    title="Nothing is rented"
    action={
      <Link href="/offers" className={buttonClass({ size: "sm" })}>
        See the offers
      </Link>
    }
  >
    Machines are rented when work waits. You can also rent one by hand.
  </Empty>
);

function rowId(instance: InstanceView): string {
  return String(instance.vast_id ?? instance.label);
}

function Managed({ instances, isShown, onOpen }: ListProps): ReactNode {
  const [ids, setIds] = useState<ReadonlySet<string>>(new Set());
  const rows = instances.filter(isShown);
  // Only visible rows count as selected, so that a bulk action never affects one that the filter hides.
  const selected = rows.filter((row) => ids.has(rowId(row)));
  return (
    <Card
      flush
      title="Managed"
      description={
        selected.length > 0 ? `${selected.length} selected` : "Select rows to act on several at once."
      }
      actions={selected.length > 0 && <FleetActions targets={selected} />}
    >
      <Table
        label="Managed instances"
        rows={rows}
        columns={usePoolColumn(MANAGED_COLUMNS)}
        rowId={rowId}
        onOpen={onOpen}
        selection={{ ids, onChange: setIds }}
        empty={instances.length > 0 ? NO_MATCH : NOTHING_RENTED}
      />
    </Card>
  );
}

function Unmanaged({ instances, isShown, onOpen }: ListProps): ReactNode {
  if (instances.length === 0) return null;
  return (
    <Card
      flush
      title="Not managed"
      description="On the account without our label. They are never touched or counted against the caps until you adopt them."
    >
      <Table
        label="Unmanaged instances"
        rows={instances.filter(isShown)}
        columns={UNMANAGED_COLUMNS}
        rowId={rowId}
        sortParam="sort-unmanaged"
        onOpen={onOpen}
        empty={NO_MATCH}
      />
    </Card>
  );
}

function Past({ instances, isShown, onOpen }: ListProps): ReactNode {
  return (
    <Card flush title="Past rentals" description="The latest that have ended.">
      <Table
        label="Past instances"
        rows={instances.filter(isShown)}
        columns={usePoolColumn(PAST_COLUMNS)}
        rowId={(row) => row.id}
        onOpen={onOpen}
        empty={instances.length > 0 ? NO_MATCH : <Empty icon={History} title="No rental has ended yet" />}
      />
    </Card>
  );
}
