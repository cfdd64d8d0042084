import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Bot } from "lucide-react";
import { parseAsInteger, parseAsStringLiteral, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Segmented } from "@/components/ui/segmented";
import { Empty, Loaded } from "@/components/ui/states";
import { RunEntry } from "./run-entry";

const FILTERS = [
  { value: "model", label: "Model runs" },
  { value: "all", label: "All runs" },
] as const;

const PARAMETERS = {
  runs: parseAsStringLiteral(["model", "all"]).withDefault("model"),
  before: parseAsInteger,
  /** The run at which the list starts. Links from the ledger set it. */
  run: parseAsInteger,
};

export function Timeline(): ReactNode {
  const [view, setView] = useQueryStates(PARAMETERS);
  const filter = view.runs;
  const before = view.run === null ? view.before : view.run + 1;
  const input = { skipped: filter === "all", before: before ?? undefined };
  const query = useQuery(trpc.agent.timeline.queryOptions(input, { placeholderData: keepPreviousData }));
  const older = query.data?.next_before ?? null;

  return (
    <Card
      title="Timeline"
      flush
      actions={
        <Segmented
          label="Runs shown"
          value={filter}
          options={FILTERS}
          onChange={(runs) => setView({ runs, before: null, run: null })}
        />
      }
    >
      <Loaded query={query}>
        {({ runs }) =>
          runs.length === 0 ? (
            <Empty title="No runs to show" icon={Bot}>
              A scheduled run with nothing to decide calls no model, and is listed only under All runs.
            </Empty>
          ) : (
            <div className="divide-y">
              {runs.map((run) => (
                <RunEntry key={run.id} run={run} />
              ))}
            </div>
          )
        }
      </Loaded>
      {(older !== null || before !== null) && (
        <div className="flex justify-between border-t p-3">
          <Button
            size="sm"
            disabledReason={before === null && "These are the newest runs."}
            onClick={() => setView({ before: null, run: null })}
          >
            Newest
          </Button>
          <Button
            size="sm"
            disabledReason={older === null && "There are no older runs."}
            onClick={() => setView({ before: older, run: null })}
          >
            Older
          </Button>
        </div>
      )}
    </Card>
  );
}
