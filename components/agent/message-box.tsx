import { useMutation } from "@tanstack/react-query";
import { Clock, SendHorizontal } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Textarea } from "@/components/ui/form";
import { counted } from "@/server/core/format";
import { CancelButton } from "./cancel-button";
import type { AgentStatus } from "./figures";

interface MessageBoxProps {
  status: AgentStatus;
  disabledReason: string | null;
}

export function MessageBox({ status, disabledReason }: MessageBoxProps): ReactNode {
  const [text, setText] = useState("");
  const send = useMutation(
    trpc.agent.message.mutationOptions({
      scope: { id: "messages go in order" },
      onError: (_, unsent) => setText((now) => `${unsent.text}\n${now}`.trim()),
    }),
  );
  const excess = text.length - status.max_message_characters;
  const tooLong = excess > 0 && `The message is ${counted(excess, "character")} too long.`;
  const reason = disabledReason || tooLong || (!text.trim() && "Write a message first.");

  function submit(): void {
    if (reason) return;
    // Clear the box at once for the next message. The text is put back if sending fails.
    setText("");
    send.mutate({ text });
  }

  function sendOnEnter(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    submit();
  }

  return (
    <Card>
      <Textarea
        aria-label="Message to the agent"
        aria-invalid={Boolean(tooLong)}
        placeholder="Ask about the fleet, or say what to do"
        rows={2}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={sendOnEnter}
      />
      <div className="mt-2 flex items-center justify-between gap-3">
        <p className={tooLong ? "text-bad text-xs" : "text-subtle text-xs"}>
          {tooLong || "Enter sends. Shift+Enter starts a new line."}
        </p>
        <Button size="sm" icon={SendHorizontal} disabledReason={reason} onClick={submit}>
          Send
        </Button>
      </div>
      {status.waiting_messages.length > 0 && (
        <ul aria-label="Messages waiting" className="mt-3 space-y-1 border-t pt-2">
          {status.waiting_messages.map((message) => (
            <li key={message.id} className="flex items-center gap-2 text-[13px]">
              <Clock className="size-3.5 shrink-0 text-subtle" />
              <span className="shrink-0 text-subtle">Waiting</span>
              <span className="min-w-0 flex-1 truncate">{message.text}</span>
              <CancelButton triggerId={message.id} label="Take this message back" />
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
