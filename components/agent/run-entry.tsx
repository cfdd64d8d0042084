import type { ReactNode } from "react";
import { Status } from "@/components/status/status";
import { CodeBlock, Disclosure } from "@/components/ui/code";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import type { RunDetail } from "@/server/agent/timeline";
import { counted } from "@/server/core/format";
import { ModelText } from "./model-text";
import { prettyJson, ToolCall } from "./tool-call";
import { Triggers } from "./triggers";
import { Verdict } from "./verdict";

export function RunEntry({ run }: { run: RunDetail }): ReactNode {
  const skipped = run.status === "skipped";
  return (
    <article aria-label={`Run ${run.id}`} className={skipped ? "space-y-1 px-4 py-2" : "space-y-2.5 p-4"}>
      <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
        <h3 className="font-semibold">Run {run.id}</h3>
        <Status of="run" is={run.status} />
        <span className="ml-auto text-subtle text-xs">
          {skipped ? "Nothing to decide" : counted(run.tokens, "token")} · <Time at={run.started_at} />
        </span>
      </div>
      {!skipped && <Triggers triggers={run.triggers} />}
      <Observation json={run.observation} />
      {run.turns.map((turn, index) => (
        <div key={index} className="space-y-1">
          <ModelText>{turn.text}</ModelText>
          {turn.calls.map((call) => (
            <ToolCall key={call.id} call={call} running={run.status === "running"} />
          ))}
        </div>
      ))}
      {run.error && (
        <Notice tone={run.status === "failed" ? "warn" : "neutral"} title="Ended early.">
          <span className="wrap-anywhere">{run.error}</span>
        </Notice>
      )}
      {!skipped && run.status !== "running" && <Verdict run={run} />}
    </article>
  );
}

interface Seen {
  workers_dead: boolean | null;
  pending: number | null;
  alive_workers: number | null;
  instances: { starting?: number };
}

function Observation({ json }: { json: string }): ReactNode {
  const seen: Seen = JSON.parse(json);
  const gist = [
    seen.pending === null ? "demand unknown" : `${counted(seen.pending, "job")} waiting`,
    seen.alive_workers !== null && `${counted(seen.alive_workers, "worker")} alive`,
    seen.instances.starting && `${seen.instances.starting} starting`,
  ];
  return (
    <Disclosure
      summary={
        <span className="text-[13px] text-subtle">
          Observed {gist.filter(Boolean).join(", ")}{" "}
          {seen.workers_dead && <span className="ml-1 font-mono text-warn text-xs">workers_dead</span>}
        </span>
      }
    >
      <CodeBlock>{prettyJson(json)}</CodeBlock>
    </Disclosure>
  );
}
