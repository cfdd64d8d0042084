import { z } from "zod";
import type { Context } from "@/server/context";
import type { Trigger } from "@/server/db/types";
import { tokensToday } from "@/server/llm/usage";
import { timeSchema } from "@/server/reports/wire";
import { readSettings } from "@/server/settings/read";
import { MAX_MESSAGE_CHARACTERS } from "@/server/triggers/raise";
import { readDue } from "./due";
import { readEarlierTries } from "./earlier-tries";
import { agentHealth } from "./health";
import { triggersInHand, WAITING_MESSAGE } from "./triggers";

const SHOWN_MESSAGES = 50;

const waitingSchema = z.object({
  id: z.number(),
  text: z.string(),
  author: z.string().nullable(),
  sent_at: timeSchema,
  failures: z.number().describe("How many runs have failed to answer it"),
  next_try_at: timeSchema,
  already_done: z.array(z.string()).describe("What earlier tries did about it"),
});

export const agentStatusSchema = z.object({
  state: z.enum(["off", "ok", "failing", "silent"]),
  message: z.string().nullable().describe("What is wrong, and what to do"),
  model: z.string().nullable(),
  running: z.boolean(),
  next_run_at: timeSchema.nullable().describe("Null during a run, and while the agent is off"),
  tokens_today: z.number(),
  max_tokens_per_day: z.number(),
  max_message_characters: z.number(),
  waiting_messages: z.array(waitingSchema).describe(`The oldest ${SHOWN_MESSAGES} that no run has in hand`),
  waiting_message_count: z.number(),
});

export async function agentStatus(ctx: Context): Promise<z.infer<typeof agentStatusSchema>> {
  const settings = await readSettings(ctx);
  const taken = await triggersInHand(ctx);
  const running = taken !== null;
  const where = { ...WAITING_MESSAGE, id: { notIn: taken ?? [] } };
  const waiting = await ctx.db.trigger.findMany({ where, orderBy: { id: "asc" }, take: SHOWN_MESSAGES });
  return {
    ...(await agentHealth(ctx, settings)),
    model: ctx.llm?.model ?? null,
    running,
    next_run_at: ctx.llm && !running ? (await readDue(ctx, settings)).at.toISOString() : null,
    tokens_today: await tokensToday(ctx),
    max_tokens_per_day: settings.max_tokens_per_day,
    max_message_characters: MAX_MESSAGE_CHARACTERS,
    waiting_messages: await Promise.all(waiting.map((message) => waitingView(ctx, message))),
    waiting_message_count: await ctx.db.trigger.count({ where }),
  };
}

async function waitingView(ctx: Context, message: Trigger): Promise<z.infer<typeof waitingSchema>> {
  const wasTried = message.alone || message.failures > 0;
  return {
    id: message.id,
    text: message.detail,
    author: message.author,
    sent_at: message.raisedAt.toISOString(),
    failures: message.failures,
    next_try_at: message.dueAt.toISOString(),
    already_done: wasTried ? (await readEarlierTries(ctx, [message])).done : [],
  };
}
