"use client";

import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { parseAsString, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { PoolPicker } from "@/components/pools/pool-picker";
import { useHasPools, usePool } from "@/components/pools/use-pool";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { SearchBox } from "@/components/ui/form";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Segmented } from "@/components/ui/segmented";
import { Empty, Loaded } from "@/components/ui/states";
import { counted } from "@/server/core/format";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import type { SettingChangeView, SettingField } from "@/server/reports/settings";
import { AddPool } from "./add-pool";
import { DeletePool } from "./delete-pool";
import { History } from "./history";
import { SettingRow } from "./setting-row";
import { textOf } from "./text";
import { Transfer } from "./transfer";
import { type Editing, useDrafts } from "./use-drafts";

/** The views that are offered besides one for each group of settings. */
const MAIN = "Main";
const ALL = "All";
const UNSAVED = "Unsaved";
const HISTORY = "History";

const PARAMETERS = { q: parseAsString.withDefault(""), view: parseAsString.withDefault(MAIN) };

const OF_EXPORTS = "Exports leave out secrets, and the scripts that may hold them.";
const OF_THE_FLEET =
  "These are the settings of the pool default, which other pools inherit. Its caps hold over the whole fleet.";
const OF_A_POOL = "What this pool does not set for itself, it inherits from the pool default.";

type Stored = Record<string, unknown>;

export function SettingsPage(): ReactNode {
  const pool = usePool() ?? DEFAULT_POOL;
  const fields = useQuery(trpc.settings.fields.queryOptions({ pool }));
  const stored = useQuery(trpc.settings.get.queryOptions({ pool }));
  const exported = useQuery(trpc.settings.export.queryOptions({ pool }));
  if (fields.data && stored.data && exported.data) {
    return <Form key={pool} pool={pool} fields={fields.data} stored={stored.data} exported={exported.data} />;
  }
  return (
    <Page title="Settings" actions={<PoolPicker one />}>
      <Loaded<unknown> query={[fields, stored].find((query) => !query.data) ?? exported}>{() => null}</Loaded>
    </Page>
  );
}

interface FormProps {
  pool: string;
  fields: SettingField[];
  stored: Stored;
  exported: Stored;
}

function Form({ pool, fields, stored, exported }: FormProps): ReactNode {
  const [{ q, view: wanted }, show] = useQueryStates(PARAMETERS);
  const changes = useQuery(trpc.settings.changes.queryOptions({ pool }));
  const editing = useDrafts(pool, fields, stored, exported);
  const hasPools = useHasPools();
  const scope = pool !== DEFAULT_POOL ? OF_A_POOL : hasPools ? OF_THE_FLEET : OF_EXPORTS;
  const edited = Object.keys(editing.drafts);
  const views = [
    MAIN,
    ...new Set(fields.map((field) => field.group)),
    ALL,
    ...(edited.length > 0 ? [UNSAVED] : []),
    HISTORY,
  ];
  const view = views.includes(wanted) ? wanted : MAIN;

  const matches = (text: string): boolean => text.toLowerCase().includes(q.trim().toLowerCase());
  const isFolded = view === MAIN && q.trim() === "";
  const inView = ({ key, group, hidden, main, warning }: SettingField): boolean => {
    if (view === UNSAVED) return edited.includes(key);
    return !hidden && (isFolded ? main || warning !== null : [MAIN, ALL, group].includes(view));
  };
  const review = (): unknown => show({ view: UNSAVED, q: null }, { scroll: true });

  async function save(): Promise<void> {
    if (!(await editing.save())) review();
    // The operator may have gone to another view meanwhile.
    else show((now) => (now.view === UNSAVED ? { view: null } : {}));
  }

  return (
    <Page
      title="Settings"
      description={`A change takes effect as soon as it is saved. ${scope}`}
      actions={
        <>
          <PoolPicker one />
          <AddPool />
          {pool !== DEFAULT_POOL ? (
            <DeletePool name={pool} />
          ) : (
            <Transfer
              exported={exported}
              onFile={async (name, bytes) => (await editing.load(name, bytes)) && review()}
            />
          )}
        </>
      }
    >
      {editing.failure && (
        <Notice tone="bad" title={editing.failure.title}>
          {editing.failure.message}
        </Notice>
      )}
      <div className="flex flex-wrap items-center justify-between gap-2">
        <Segmented
          label="Section"
          value={view}
          options={views.map((value) => ({ value, label: value }))}
          onChange={(to) => show({ view: to })}
        />
        <SearchBox label="Search settings" value={q} onChange={(text) => show({ q: text })} />
      </div>
      {view === HISTORY ? (
        <Loaded query={changes}>
          {(all) => <History changes={all.filter(({ key }) => matches(key))} />}
        </Loaded>
      ) : (
        <Groups
          fields={fields.filter((field) => inView(field) && matches(`${field.key} ${field.help}`))}
          stored={stored}
          changes={changes.data ?? []}
          editing={editing}
        />
      )}
      {isFolded && (
        <Button className="self-start" onClick={() => show({ view: ALL }, { scroll: true })}>
          Show all {fields.filter(({ hidden }) => !hidden).length} settings
        </Button>
      )}
      {editing.unsaved.length > 0 && <SaveBar editing={editing} onSave={save} />}
    </Page>
  );
}

interface GroupsProps {
  fields: SettingField[];
  stored: Stored;
  changes: SettingChangeView[];
  editing: Editing;
}

function Groups({ fields, stored, changes, editing }: GroupsProps): ReactNode {
  if (fields.length === 0) return <Empty icon={SearchX} title="No setting matches" />;
  return [...new Set(fields.map((field) => field.group))].map((group) => (
    <Card key={group} flush title={group}>
      <div className="divide-y">
        {fields
          .filter((field) => field.group === group)
          .map((field) => (
            <SettingRow
              key={field.key}
              field={field}
              text={editing.drafts[field.key] ?? textOf(stored[field.key])}
              unsaved={editing.unsaved.includes(field.key)}
              error={editing.errors[field.key]}
              lastChange={changes.find((change) => change.key === field.key)}
              followsDefault={editing.followsDefault(field)}
              onChange={(text) => editing.edit(field.key, text)}
              onDefault={() => editing.restoreDefault(field)}
            />
          ))}
      </div>
    </Card>
  ));
}

function SaveBar({ editing, onSave }: { editing: Editing; onSave: () => void }): ReactNode {
  const faults = Object.keys(editing.errors).length;
  return (
    <section
      aria-label="Unsaved changes"
      className="sticky bottom-4 z-20 flex items-center gap-2 rounded-lg border border-line-strong bg-surface py-2.5 pr-2.5 pl-4 shadow-lg"
    >
      <p className={faults > 0 ? "mr-auto font-medium text-bad" : "mr-auto font-medium"}>
        {faults > 0
          ? `Nothing was saved: ${counted(faults, "error")}`
          : counted(editing.unsaved.length, "unsaved change")}
      </p>
      <Button onClick={editing.discard}>Discard</Button>
      <Button variant="primary" busy={editing.saving} disabledReason={useReadOnlyReason()} onClick={onSave}>
        Save
      </Button>
    </section>
  );
}
