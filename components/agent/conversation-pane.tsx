import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { trpc } from "@/components/client/trpc";
import { CodeBlock } from "@/components/ui/code";
import { PaneSection, SidePane } from "@/components/ui/side-pane";
import { Loaded } from "@/components/ui/states";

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
              <CodeBlock>
                {[content, calls && JSON.stringify(calls, null, 2)].filter(Boolean).join("\n")}
              </CodeBlock>
            </PaneSection>
          ))
        }
      </Loaded>
    </SidePane>
  );
}
