"use client";

import { useQuery } from "@tanstack/react-query";
import { BotOff } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { cn } from "@/components/ui/cn";
import { Code } from "@/components/ui/code";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Segmented } from "@/components/ui/segmented";
import { Loaded } from "@/components/ui/states";
import { AgentControls } from "./controls";
import { AgentFigures } from "./figures";
import { MemoryCards } from "./memory";
import { MessageBox } from "./message-box";
import { Timeline } from "./timeline";
import { Wakes } from "./wakes";

const TABS = [
  { value: "timeline", label: "Timeline" },
  { value: "memory", label: "Wakes and memory" },
] as const;

export function AgentPage(): ReactNode {
  const query = useQuery(trpc.agent.status.queryOptions());
  const [tab, setTab] = useQueryState(
    "tab",
    parseAsStringLiteral(["timeline", "memory"]).withDefault("timeline"),
  );
  const isOff = query.data?.state === "off";
  const disabledReason = useReadOnlyReason() ?? (isOff ? "The agent is off: no model is configured." : null);

  return (
    <Page
      title="Agent"
      description="It investigates trouble and answers you. Whatever it asks for passes the same gate as everything else."
      actions={<AgentControls disabledReason={disabledReason} />}
    >
      <Loaded query={query}>
        {(status) => (
          <>
            {isOff ? (
              <Notice tone="neutral" icon={BotOff} title="The agent is off.">
                The planner manages the fleet by itself. Set <Code>OPENAI_MODEL</Code> and restart to turn the
                agent on.
              </Notice>
            ) : (
              <AgentFigures status={status} />
            )}
            <div className="lg:hidden">
              <Segmented label="Section" value={tab} options={TABS} onChange={setTab} />
            </div>
            <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[minmax(0,1fr)_21rem]">
              <div className={cn("flex flex-col gap-4", tab !== "timeline" && "max-lg:hidden")}>
                <MessageBox status={status} disabledReason={disabledReason} />
                <Timeline />
              </div>
              <div className={cn("flex flex-col gap-4", tab !== "memory" && "max-lg:hidden")}>
                <Wakes />
                <MemoryCards />
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
