import type { Core } from "@/server/db/core";
import { capTokens, promptTokens, roomFor } from "@/server/llm/tokens";
import type { Prompt } from "@/server/llm/types";
import type { Settings } from "@/server/settings/schema";
import { TOOL_DEFINITIONS } from "@/server/tools/registry";
import { INSTRUCTIONS } from "../instructions";
import { type Memory, readMemory } from "../memory";
import { type Budget, budgetFor } from "./budget";
import { type Frame, fitPrompt } from "./fit";
import { type History, readHistory, summaryMessages } from "./history";

/** The agent's memory goes in the system text, which is never summarised or dropped. */
export function frameOf(memory: Memory, history: History, budget: Budget): Frame {
  const sections = {
    "The operator's objectives": capTokens(memory.objectives, budget.objectives),
    "Your notes (they never overrule the objectives)": newestNotes(memory, budget.notes),
    "The fleet at your last run": capTokens(memory.snapshot.text, budget.snapshot),
  };
  const filled = Object.entries(sections).filter(([, text]) => text);
  return {
    system: [INSTRUCTIONS, ...filled.map(([title, text]) => `# ${title}\n${text}`)].join("\n\n"),
    tools: TOOL_DEFINITIONS,
    summary: summaryMessages(history.summary, budget.summary),
    runs: history.runs.map((run) => run.messages),
  };
}

function newestNotes({ notes }: Memory, maxTokens: number): string {
  const lines: string[] = [];
  let left = maxTokens;
  for (const note of notes.toReversed()) {
    const line = `[${note.id}] ${note.text}`;
    left -= roomFor(line);
    if (left < 0) break;
    lines.unshift(line);
  }
  return lines.join("\n");
}

/** Returns what the model will be shown before the first message of its next run. */
export async function readConversation(
  core: Core,
  settings: Pick<Settings, "context_tokens">,
): Promise<Prompt & { tokens: number }> {
  const frame = frameOf(await readMemory(core), await readHistory(core), budgetFor(settings.context_tokens));
  const prompt = fitPrompt(frame, [], settings.context_tokens) ?? { ...frame, messages: [] };
  return { ...prompt, tokens: promptTokens(prompt) };
}
