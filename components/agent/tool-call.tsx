import type { ReactNode } from "react";
import { Status } from "@/components/status/status";
import { Badge } from "@/components/ui/badge";
import { CodeBlock, Disclosure } from "@/components/ui/code";
import type { RunDetail } from "@/server/agent/timeline";

type Call = RunDetail["turns"][number]["calls"][number];

/** One line with the gate's answer, which expands to the arguments and the result. */
export function ToolCall({ call, running }: { call: Call; running: boolean }): ReactNode {
  const figures = Object.entries(JSON.parse(call.arguments)).filter(([, value]) => typeof value === "number");
  const summary = (
    <span className="flex flex-wrap items-center gap-x-2 gap-y-0.5">
      <span className="wrap-anywhere min-w-0 font-mono text-xs">
        {call.name}{" "}
        <span className="text-subtle">
          {figures
            .slice(0, 3)
            .map((pair) => pair.join("="))
            .join(" ")}
        </span>
      </span>
      {call.result === null ? running && <Status of="run" is="running" /> : <Answer result={call.result} />}
    </span>
  );
  return (
    <Disclosure summary={summary}>
      {call.arguments !== "{}" && <CodeBlock>{prettyJson(call.arguments)}</CodeBlock>}
      <CodeBlock>{prettyJson(call.result ?? "No result was recorded.")}</CodeBlock>
    </Disclosure>
  );
}

function Answer({ result }: { result: string }): ReactNode {
  const [, finding] =
    /^\{"vast_id":\d+,"finding":"(healthy|starting|degraded|failed|unknown)"/.exec(result) ?? [];
  if (finding) return <Status of="finding" is={finding as "healthy"} />;

  const [, status, code] = /^(\d{3}) (\w+):/.exec(result) ?? [];
  if (code === "awaiting_approval" || code === "observed") return <Status of="action" is={code} />;
  if (code === "admitted") return <Status of="call" is="admitted" />;
  return (
    code && (
      <>
        <Status of="action" is={Number(status) >= 500 ? "failed" : "refused"} />
        <Badge className="font-mono">{`${status} ${code}`}</Badge>
      </>
    )
  );
}

/** Text that is not JSON, or was cut short, is shown as it is. */
export function prettyJson(text: string): string {
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return text;
  }
}
