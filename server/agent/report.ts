import { truncate } from "@/server/core/text";
import type { Message } from "@/server/llm/types";

/** What a run that ended early had done, from its own record. Empty if it had called no tool. */
export function partialReport(messages: Message[]): string {
  const counts = new Map<string, number>();
  for (const message of messages) {
    if (message.role !== "assistant") continue;
    for (const { name } of message.calls) counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  const calls = [...counts].map(([name, count]) => (count > 1 ? `${name} ${count} times` : name));
  return calls.length > 0 ? truncate(`Partial report: it had called ${calls.join(", ")}.`, 300) : "";
}
