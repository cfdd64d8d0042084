import { z } from "zod";
import { raiseAlert } from "@/server/alerts/raise";
import type { Core } from "@/server/db/core";
import { defineFact } from "@/server/db/facts";
import { transaction } from "@/server/db/transaction";
import type { Settings } from "@/server/settings/schema";
import { type ChatReply, type ChatRequest, LlmError } from "./types";

/** A reply's room is given up before any of the prompt, down to this size. */
const ENOUGH_REPLY_TOKENS = 4_096;

/** The room that last fitted. It holds only for the model and the setting that it was found with. */
const replyRoomFact = defineFact(
  "model_reply_room",
  z.object({ model: z.string(), setting: z.number(), tokens: z.number() }).nullable(),
  null,
);

/**
 * Sends a request, and halves the room for its reply while the server says that the two overflow its window.
 * Room that had to shrink is remembered, and the operator is told the first time.
 */
export async function withReplyRoom(
  core: Core,
  model: string,
  { max_reply_tokens: setting }: Pick<Settings, "max_reply_tokens">,
  request: ChatRequest,
  send: (request: ChatRequest) => Promise<ChatReply>,
): Promise<ChatReply> {
  const stored = await replyRoomFact.read(core);
  const known = stored?.model === model && stored.setting === setting ? stored.tokens : null;
  const first = Math.min(request.maxReplyTokens, known ?? setting);

  for (let tokens = first; ; tokens = Math.max(ENOUGH_REPLY_TOKENS, Math.floor(tokens / 2))) {
    try {
      const reply = await send({ ...request, maxReplyTokens: tokens });
      if (tokens < first) await remember(core, { model, setting, tokens }, known === null);
      return reply;
    } catch (error) {
      const overflows = error instanceof LlmError && error.code === "overflow";
      if (!overflows || tokens <= ENOUGH_REPLY_TOKENS) throw error;
    }
  }
}

function remember(
  core: Core,
  room: { model: string; setting: number; tokens: number },
  isNews: boolean,
): Promise<void> {
  return transaction(core, async (tx) => {
    await replyRoomFact.write(tx, room);
    if (!isNews) return;
    await raiseAlert(tx, {
      key: "reply_room",
      kind: "reply_room",
      severity: "warning",
      title: "max_reply_tokens is too large for the model",
      detail: `The model's window cannot hold a request and a reply of ${room.setting} tokens, so replies now get ${room.tokens}. Lower max_reply_tokens.`,
    });
  });
}
