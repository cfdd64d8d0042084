import { z } from "zod";
import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { type AgentRun, type Prisma, RunStatus, TriggerKind } from "@/server/db/types";
import type { Message } from "@/server/llm/types";
import { iso, timeSchema } from "@/server/reports/wire";
import type { RunTrigger } from "./triggers";
import type { Claim } from "./verdict";

const runSchema = z.object({
  id: z.number(),
  status: z.enum(RunStatus),
  triggers: z.array(
    z.object({
      id: z.number().nullable(),
      kind: z.enum(TriggerKind),
      detail: z.string(),
      author: z.string().nullable().describe("Who wrote the message that it is, or follows from"),
    }),
  ),
  verdict: z
    .object({ action: z.boolean().nullable(), state_changed: z.boolean().nullable() })
    .describe("As corrected by the ledger; null for what is not known"),
  claimed_verdict: z
    .object({ action: z.boolean(), state_changed: z.boolean() })
    .nullable()
    .describe("As the model gave it; null when none could be read"),
  kept: z.boolean().describe("It was added to the model's context"),
  in_context: z.boolean().describe("It is still there: not yet summarised, dropped or archived by a reset"),
  tokens: z.number(),
  driver: z.string(),
  error: z.string().nullable().describe("Why it ended early, and what it had done by then"),
  started_at: timeSchema,
  finished_at: timeSchema.nullable(),
});

const callSchema = z.object({
  id: z.string(),
  name: z.string(),
  arguments: z.string(),
  result: z.string().nullable(),
});

export const runDetailSchema = runSchema.extend({
  observation: z.string(),
  turns: z.array(z.object({ text: z.string(), calls: z.array(callSchema) })).describe("The model's replies"),
});

export const runPageSchema = z.object({
  runs: z.array(runSchema).describe("Newest first"),
  next_before: z.number().nullable().describe("Pass it as `before` for older runs; null at the end"),
});

export type RunDetail = z.infer<typeof runDetailSchema>;

function runView(run: Omit<AgentRun, "messages">): z.infer<typeof runSchema> {
  const claim = run.claimed as Claim | null;
  return {
    id: run.id,
    status: run.status,
    triggers: (run.triggers as unknown as RunTrigger[]).map((each) => ({
      ...each,
      author: each.author ?? null,
    })),
    verdict: { action: run.action, state_changed: run.stateChanged },
    claimed_verdict: claim && { action: claim.action, state_changed: claim.stateChanged },
    kept: run.kept,
    in_context: run.inContext,
    tokens: run.tokens,
    driver: run.driver,
    error: run.error,
    started_at: run.startedAt.toISOString(),
    finished_at: iso(run.finishedAt),
  };
}

function detailView(run: AgentRun): RunDetail {
  const messages = run.messages as unknown as Message[];
  const results = new Map(
    messages.flatMap((each) => (each.role === "tool" ? [[each.callId, each.content]] : [])),
  );
  const turns = messages
    .filter((message) => message.role === "assistant")
    .map(({ content, calls }) => ({
      text: content,
      calls: calls.map(({ id, name, arguments: text }) => ({
        id,
        name,
        arguments: text,
        result: results.get(id) ?? null,
      })),
    }));
  return { ...runView(run), observation: run.observation, turns };
}

interface Paging {
  limit: number;
  before?: number;
}

function newestFirst({ limit, before }: Paging): {
  where: Prisma.AgentRunWhereInput;
  orderBy: { id: "desc" };
  take: number;
} {
  return { where: { id: { lt: before } }, orderBy: { id: "desc" }, take: limit + 1 };
}

function pageOf<Run extends { id: number }>(
  found: Run[],
  limit: number,
): { runs: Run[]; next_before: number | null } {
  const runs = found.slice(0, limit);
  return { runs, next_before: found.length > limit ? (runs.at(-1)?.id ?? null) : null };
}

export async function listRuns(core: Core, paging: Paging): Promise<z.infer<typeof runPageSchema>> {
  const rows = await core.db.agentRun.findMany({ ...newestFirst(paging), omit: { messages: true } });
  return pageOf(rows.map(runView), paging.limit);
}

/** A page of runs with all that the model said and did in them. */
export async function readTimeline(
  core: Core,
  { skipped, ...paging }: Paging & { skipped: boolean },
): Promise<{ runs: RunDetail[]; next_before: number | null }> {
  const query = newestFirst(paging);
  const where: Prisma.AgentRunWhereInput = skipped
    ? query.where
    : { ...query.where, status: { not: "skipped" } };
  return pageOf((await core.db.agentRun.findMany({ ...query, where })).map(detailView), paging.limit);
}

export async function readRun(core: Core, id: number): Promise<RunDetail> {
  const run = await core.db.agentRun.findUnique({ where: { id } });
  if (!run) throw new Problem(404, "no_such_run", `There is no run ${id}.`);
  return detailView(run);
}
