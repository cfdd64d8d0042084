import { describeError } from "@/server/core/errors";
import { truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import { LlmError, type LlmErrorCode, type Message } from "@/server/llm/types";
import type { SettingKey } from "@/server/settings/schema";

/** Why a run ended before its verdict. */
export interface Failure {
  code: LlmErrorCode | "limit" | "internal";
  /** The cause, and what the run had done by then. */
  message: string;
}

export class LimitReached extends Error {
  constructor(setting: SettingKey, effect = "") {
    super(`The run reached its limit, ${setting}. ${effect}`.trim());
  }
}

export function failureOf(core: Core, error: unknown, messages: Message[]): Failure {
  const code = error instanceof LlmError ? error.code : error instanceof LimitReached ? "limit" : "internal";
  const why = core.secrets.clean(describeError(error), 600);
  const hint =
    code === "rejected" && "If the conversation itself is refused, a reset cures that, and loses no message.";
  return { code, message: [why, hint, partialReport(messages)].filter(Boolean).join(" ") };
}

/** Lists the tools that a failed run had called, since the model can no longer report on its work. */
function partialReport(messages: Message[]): string {
  const counts = new Map<string, number>();
  for (const message of messages) {
    if (message.role !== "assistant") continue;
    for (const { name } of message.calls) counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  const calls = [...counts].map(([name, count]) => (count > 1 ? `${name} ${count} times` : name));
  return calls.length > 0 ? truncate(`Partial report: it had called ${calls.join(", ")}.`, 300) : "";
}
