import { z } from "zod";
import { readConversation } from "@/server/agent/conversation/frame";
import { cancelTrigger, pressButton, sendMessage } from "@/server/agent/inbox";
import { resetAgent } from "@/server/agent/reset";
import { agentStatus, agentStatusSchema } from "@/server/agent/status";
import { listRuns, readRun, readTimeline, runDetailSchema, runPageSchema } from "@/server/agent/timeline";
import { toWire, withoutReasoning } from "@/server/llm/wire";
import { idSchema, timeSchema } from "@/server/reports/wire";
import { readSettings } from "@/server/settings/read";
import { MAX_MESSAGE_CHARACTERS } from "@/server/triggers/raise";
import { pendingWakes } from "@/server/triggers/wakes";
import { type Meta, readProcedure, router, writeProcedure } from "../trpc";
import { agentMemoryRouter } from "./agent-memory";

function get(path: string, summary: string): Meta {
  return { rest: { method: "GET", path: `/api/agent/${path}`, summary } };
}

function accepted(path: string, summary: string): Meta {
  return { rest: { method: "POST", path: `/api/agent/${path}`, summary, status: 202 } };
}

const queued = z.object({ trigger_id: z.number().describe("The run that handles it lists this id") });
const ok = z.object({ ok: z.literal(true) });

export const agentRouter = router({
  status: readProcedure
    .meta(get("status", "Whether the agent is on and well, and what waits for it"))
    .output(agentStatusSchema)
    .query(({ ctx: { ctx } }) => agentStatus(ctx)),

  runs: readProcedure
    .meta(get("runs", "The agent's runs, newest first"))
    .input(
      z.object({ limit: z.int().min(1).max(1_000).default(200), before: idSchema.optional() }).prefault({}),
    )
    .output(runPageSchema)
    .query(({ ctx: { ctx }, input }) => listRuns(ctx, input)),

  run: readProcedure
    .meta(get("runs/{id}", "One run, with its observation, replies and tool calls"))
    .input(z.object({ id: idSchema }))
    .output(runDetailSchema)
    .query(({ ctx: { ctx }, input }) => readRun(ctx, input.id)),

  timeline: readProcedure
    .input(z.object({ skipped: z.boolean(), before: idSchema.optional() }))
    .query(({ ctx: { ctx }, input }) => readTimeline(ctx, { ...input, limit: 20 })),

  conversation: readProcedure
    .meta(
      get(
        "conversation",
        "What the model will be shown at the start of its next run, but for its own hidden reasoning",
      ),
    )
    .output(
      z.object({
        messages: z.array(z.looseObject({ role: z.string(), content: z.unknown() })),
        total_tokens: z.number().describe("Counted locally, tool definitions included"),
        context_tokens: z.number(),
      }),
    )
    .query(async ({ ctx: { ctx } }) => {
      const settings = await readSettings(ctx);
      const { system, messages, tokens } = await readConversation(ctx, settings);
      return {
        messages: [
          { role: "system", content: system },
          ...messages.map((each) => ({ content: null, ...toWire(withoutReasoning(each)) })),
        ],
        total_tokens: tokens,
        context_tokens: settings.context_tokens,
      };
    }),

  /** Returns the tokens used and the limit, for the console's context meter. */
  contextUse: readProcedure.query(async ({ ctx: { ctx } }) => {
    const settings = await readSettings(ctx);
    const { tokens } = await readConversation(ctx, settings);
    return { total_tokens: tokens, context_tokens: settings.context_tokens };
  }),

  pendingWakes: readProcedure
    .meta(get("pending-wakes", "The wakes that no run has handled yet, soonest first"))
    .output(
      z.object({ wakes: z.array(z.object({ id: z.number(), due_at: timeSchema, reason: z.string() })) }),
    )
    .query(async ({ ctx: { ctx } }) => ({
      wakes: (await pendingWakes(ctx)).map(({ id, dueAt, detail }) => ({
        id,
        due_at: dueAt.toISOString(),
        reason: detail,
      })),
    })),

  trigger: writeProcedure
    .meta(accepted("trigger", "Starts a run that reaches the model. 409 `agent_off` without one"))
    .output(queued)
    .mutation(async ({ ctx: { ctx } }) => ({ trigger_id: await pressButton(ctx) })),

  message: writeProcedure
    .meta(accepted("message", "Sends the agent a message. 409 `agent_off` without a model"))
    .input(z.object({ text: z.string().max(MAX_MESSAGE_CHARACTERS) }))
    .output(queued)
    .mutation(async ({ ctx: { ctx, actor }, input }) => ({
      trigger_id: await sendMessage(ctx, input.text, actor),
    })),

  cancel: writeProcedure
    .meta({
      rest: {
        method: "POST",
        path: "/api/agent/triggers/{id}/cancel",
        summary: "Takes back a wake or a message",
      },
    })
    .input(z.object({ id: idSchema }))
    .output(ok)
    .mutation(async ({ ctx: { ctx }, input }) => {
      await cancelTrigger(ctx, input.id);
      return { ok: true };
    }),

  reset: writeProcedure
    .meta({
      rest: {
        method: "POST",
        path: "/api/agent/reset",
        summary: "Archives the conversation and starts a fresh run",
      },
    })
    .output(ok)
    .mutation(async ({ ctx: { ctx, actor } }) => {
      await resetAgent(ctx, actor);
      return { ok: true };
    }),

  memory: agentMemoryRouter,
});
