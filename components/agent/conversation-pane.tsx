import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { CodeBlock } from "@/components/ui/code";
import { PaneSection, SidePane } from "@/components/ui/side-pane";
import { Loaded } from "@/components/ui/states";

function callLines(calls: unknown = []): string[] {
  return (calls as { function: { name: string; arguments: string } }[]).map(
    (call) => `→ ${call.function.name} ${call.function.arguments}`,
  );
}

export function ConversationPane({ onClose }: { onClose: () => void }): ReactNode {
  const query = useQuery(trpc.agent.conversation.queryOptions());
  return (
    <SidePane
      title="What the model is shown"
      description="Its next request, without the tool definitions and the new run's observation."
      onClose={onClose}
    >
      <Loaded query={query}>
        {({ messages }) =>
          messages.map(({ role, content, tool_calls: calls }, index) => (
            <PaneSection key={index} title={role}>
              <CodeBlock>{[content, ...callLines(calls)].filter(Boolean).join("\n")}</CodeBlock>
            </PaneSection>
          ))
        }
      </Loaded>
    </SidePane>
  );
}
