import { useMutation } from "@tanstack/react-query";
import { SendHorizontal } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Textarea } from "@/components/ui/form";
import { counted } from "@/server/core/format";
import type { AgentStatus } from "./figures";
import { WaitingMessages } from "./waiting-messages";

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
      <WaitingMessages status={status} />
    </Card>
  );
}
