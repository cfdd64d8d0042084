import { useQuery } from "@tanstack/react-query";
import { parseAsBoolean, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { Unknown } from "@/components/ui/facts";
import { Meter } from "@/components/ui/meter";
import { Quantity } from "@/components/ui/money";
import { Stat, Stats } from "@/components/ui/stat";
import { Time } from "@/components/ui/time";
import type { RouterOutputs } from "@/server/api/root";
import { ConversationPane } from "./conversation-pane";

export type AgentStatus = RouterOutputs["agent"]["status"];

export function AgentFigures({ status }: { status: AgentStatus }): ReactNode {
  const { data: context } = useQuery(trpc.agent.contextUse.queryOptions());
  const [reading, setReading] = useQueryState("prompt", parseAsBoolean.withDefault(false));
  return (
    <>
      <Stats>
        <Stat
          label="Context"
          value={context ? <Quantity value={context.total_tokens} unit="tokens" /> : <Unknown />}
          detail={
            context && <Use label="Context used" value={context.total_tokens} max={context.context_tokens} />
          }
        />
        <Stat
          label="Used today"
          value={<Quantity value={status.tokens_today} unit="tokens" />}
          detail={
            <Use label="Daily tokens used" value={status.tokens_today} max={status.max_tokens_per_day} />
          }
        />
        <Stat
          label="Next run"
          value={status.running ? "Running" : <Time at={status.next_run_at} />}
          detail="Sooner if something happens"
        />
        <Stat
          label="Model"
          value={
            <span className="wrap-anywhere block text-base leading-tight sm:py-1.5">{status.model}</span>
          }
          detail={
            <button type="button" className="link min-h-6" onClick={() => setReading(true)}>
              See what it is shown
            </button>
          }
        />
      </Stats>
      {reading && <ConversationPane onClose={() => setReading(false)} />}
    </>
  );
}

function Use({ label, value, max }: { label: string; value: number; max: number }): ReactNode {
  return (
    <>
      of {max.toLocaleString("en-US")}
      <Meter label={label} value={value} max={max} className="mt-1.5" />
    </>
  );
}
