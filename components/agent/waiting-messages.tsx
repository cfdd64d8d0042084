import { Clock } from "lucide-react";
import type { ReactNode } from "react";
import { Time } from "@/components/ui/time";
import { counted } from "@/server/core/format";
import { CancelButton } from "./cancel-button";
import type { AgentStatus } from "./figures";

export function WaitingMessages({ status }: { status: AgentStatus }): ReactNode {
  const { waiting_messages: messages, waiting_message_count: count } = status;
  if (messages.length === 0) return null;
  return (
    <ul aria-label="Messages waiting" className="mt-3 space-y-2 border-t pt-3 text-[13px]">
      {messages.map((message) => (
        <li key={message.id} className="flex items-start gap-2">
          <Clock className="mt-0.5 size-3.5 shrink-0 text-subtle" />
          <div className="wrap-anywhere min-w-0 flex-1">
            <p className="max-h-24 overflow-y-auto whitespace-pre-wrap">{message.text}</p>
            <p className="text-subtle text-xs">
              Waiting. Sent <Time at={message.sent_at} />
              {message.author && ` by ${message.author}`}.{" "}
              {message.failures > 0 && (
                <span className="text-warn">
                  It has failed {counted(message.failures, "time")}. Next try{" "}
                  <Time at={message.next_try_at} />.
                </span>
              )}{" "}
              {message.already_done.length > 0 && `Already done: ${message.already_done.join(", ")}.`}
            </p>
          </div>
          <CancelButton triggerId={message.id} label="Take this message back" />
        </li>
      ))}
      {count > messages.length && <li className="text-subtle">And {count - messages.length} more.</li>}
    </ul>
  );
}
