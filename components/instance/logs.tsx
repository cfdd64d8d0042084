"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";
import { useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { SearchBox, Select } from "@/components/ui/form";
import { Empty, Loaded } from "@/components/ui/states";
import { exactTime } from "@/components/ui/time-words";
import type { RouterOutputs } from "@/server/api/root";
import { counted } from "@/server/core/format";

/** Logs are polled. Reporting each push as a change would keep every page of a large fleet reloading. */
const POLL_MS = 2_000;

const FIRST_LINES = 300;
const MOST_LINES = 5_000;

export function Logs({ vastId, live }: { vastId: number; live: boolean }): ReactNode {
  const [search, setSearch] = useQueryState("search", { defaultValue: "" });
  const [source, setSource] = useQueryState("source", { defaultValue: "" });
  const [limit, setLimit] = useState(FIRST_LINES);
  const query = useQuery(
    trpc.instance.logs.queryOptions(
      { vast_id: vastId, search, source, limit },
      {
        placeholderData: keepPreviousData,
        refetchInterval: live && POLL_MS,
        meta: live ? { live: false } : {},
      },
    ),
  );
  const sources = query.data?.sources ?? [];
  const filters = sources.length > 0 && (
    <>
      <SearchBox label="Search the logs" value={search} onChange={setSearch} />
      <Select aria-label="Log source" value={source} onChange={(event) => setSource(event.target.value)}>
        <option value="">All sources</option>
        {sources.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </Select>
    </>
  );
  const showMore = limit < MOST_LINES ? () => setLimit(Math.min(limit * 4, MOST_LINES)) : null;
  return (
    <Card title="Logs" actions={filters} flush>
      <Loaded query={query}>{(logs) => <Lines logs={logs} onMore={showMore} />}</Loaded>
    </Card>
  );
}

interface LinesProps {
  logs: RouterOutputs["instance"]["logs"];
  onMore: (() => void) | null;
}

function Lines({ logs: { lines, matches, sources }, onMore }: LinesProps): ReactNode {
  if (sources.length === 0) {
    return (
      <Empty title="No logs" icon={ScrollText}>
        Lines appear here as its worker pushes them, and stay after the instance is gone.
      </Empty>
    );
  }
  if (lines.length === 0) return <Empty title="No line matches" icon={ScrollText} />;
  const cut = lines.length < matches;
  return (
    <>
      {/* A reversed column keeps the view on the newest line until the reader scrolls up. */}
      <div
        role="log"
        aria-label="Log lines"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        className="flex max-h-96 flex-col-reverse overflow-y-auto bg-muted px-4 py-2 font-mono text-xs leading-relaxed"
      >
        <div>
          {lines.map(({ source, at, text }, index) => (
            <div key={index} className="flex gap-3">
              <span
                title={`${source}, received ${exactTime(Date.parse(at))}`}
                className="w-12 shrink-0 truncate text-subtle sm:w-24"
              >
                {source}
              </span>
              <span className="wrap-anywhere min-w-0 whitespace-pre-wrap">{text}</span>
            </div>
          ))}
        </div>
      </div>
      <div className="flex min-h-10 items-center justify-between gap-3 border-t px-4 py-1 text-[13px] text-subtle">
        {cut ? `The last ${lines.length} of ${counted(matches, "line")}` : counted(matches, "line")}
        {cut && onMore && (
          <Button size="sm" variant="ghost" onClick={onMore}>
            Show more
          </Button>
        )}
      </div>
    </>
  );
}
