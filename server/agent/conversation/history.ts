import { z } from "zod";
import type { Core } from "@/server/db/core";
import { defineFact } from "@/server/db/facts";
import { capTokens } from "@/server/llm/tokens";
import type { Message } from "@/server/llm/types";
import { pairCalls } from "@/server/llm/wire";

/** The latest runs are shown with their tool results whole. */
const FRESH_RUNS = 2;

/** Older tool results are cut to this size, which still holds the gate's answer or a diagnosis's finding. */
const SHORT_RESULT_TOKENS = 50;

/** What stands in for the runs that no longer fit. */
const summarySchema = z.object({
  /** The model's own words; empty until it has written some. */
  text: z.string(),
  /** How many runs were dropped without being summarised. */
  droppedRuns: z.number(),
});

export type Summary = z.infer<typeof summarySchema>;

const summaryFact = defineFact("agent_summary", summarySchema, { text: "", droppedRuns: 0 });

export interface PastRun {
  id: number;
  messages: Message[];
}

/** The conversation so far. */
export interface History {
  summary: Summary;
  /** Oldest first. */
  runs: PastRun[];
}

export async function readHistory(core: Core): Promise<History> {
  const rows = await core.db.agentRun.findMany({
    where: { inContext: true },
    select: { id: true, messages: true, error: true },
    orderBy: { id: "asc" },
  });
  const runs = rows.map((row, index) => {
    const note: Message[] = row.error
      ? [{ role: "user", content: `[Run ${row.id} ended early. ${row.error}]` }]
      : [];
    const messages = pairCalls([...(row.messages as unknown as Message[]), ...note]);
    return { id: row.id, messages: index < rows.length - FRESH_RUNS ? shortenResults(messages) : messages };
  });
  return { summary: await summaryFact.read(core), runs };
}

/** Saves the summary and takes all runs but the given ones out of the context. Their rows are kept. */
export async function saveHistory(tx: Core, { summary, runs }: History): Promise<void> {
  const where = { inContext: true, id: { notIn: runs.map((run) => run.id) } };
  await tx.db.agentRun.updateMany({ where, data: { inContext: false } });
  await summaryFact.write(tx, summary);
}

export function shortenResults(messages: Message[], maxTokens = SHORT_RESULT_TOKENS): Message[] {
  return messages.map((message) =>
    message.role === "tool" ? { ...message, content: capTokens(message.content, maxTokens) } : message,
  );
}

/** The summary is sent as a user message, because some chat templates refuse a second system message. */
export function summaryMessages({ text, droppedRuns }: Summary, maxTokens: number): Message[] {
  const parts = [
    text && `[Your own summary of earlier runs]\n${capTokens(text, maxTokens)}`,
    droppedRuns > 0 && `[${droppedRuns} earlier runs were dropped. read_ledger shows what they did.]`,
  ].filter(Boolean);
  return parts.length > 0 ? [{ role: "user", content: parts.join("\n") }] : [];
}
