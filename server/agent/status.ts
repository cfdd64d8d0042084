import { z } from "zod";
import type { Context } from "@/server/context";
import { tokensToday } from "@/server/llm/usage";
import { timeSchema } from "@/server/reports/wire";
import { readSettings } from "@/server/settings/read";
import { MAX_MESSAGE_CHARACTERS } from "@/server/triggers/raise";
import { readDue } from "./due";
import { agentHealth } from "./health";
import { triggersInHand } from "./triggers";

export const agentStatusSchema = z.object({
  state: z.enum(["off", "ok", "failing", "silent"]),
  message: z.string().nullable().describe("What is wrong, and what to do"),
  model: z.string().nullable(),
  running: z.boolean(),
  next_run_at: timeSchema.nullable().describe("Null during a run, and while the agent is off"),
  tokens_today: z.number(),
  max_tokens_per_day: z.number(),
  max_message_characters: z.number(),
  waiting_messages: z
    .array(z.object({ id: z.number(), text: z.string() }))
    .describe("The oldest 20 that no run has taken"),
});

export async function agentStatus(ctx: Context): Promise<z.infer<typeof agentStatusSchema>> {
  const settings = await readSettings(ctx);
  const taken = await triggersInHand(ctx);
  const running = taken !== null;
  const waiting = await ctx.db.trigger.findMany({
    where: { kind: "message", runId: null, id: { notIn: taken ?? [] } },
    orderBy: { id: "asc" },
    take: 20,
  });
  return {
    ...(await agentHealth(ctx, settings)),
    model: ctx.llm?.model ?? null,
    running,
    next_run_at: ctx.llm && !running ? (await readDue(ctx, settings)).at.toISOString() : null,
    tokens_today: await tokensToday(ctx),
    max_tokens_per_day: settings.max_tokens_per_day,
    max_message_characters: MAX_MESSAGE_CHARACTERS,
    waiting_messages: waiting.map(({ id, detail }) => ({ id, text: detail })),
  };
}
