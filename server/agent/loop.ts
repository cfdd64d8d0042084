import type { Context } from "@/server/context";
import { unlessAborted } from "@/server/core/abort";
import { after, msSince } from "@/server/core/clock";
import { isLeaseLost } from "@/server/db/lease";
import { askModel, type Question } from "@/server/llm/ask";
import { capTokens, promptTokens } from "@/server/llm/tokens";
import { type ChatReply, LlmError } from "@/server/llm/types";
import type { Purpose } from "@/server/llm/usage";
import { callIds } from "@/server/llm/wire";
import type { Settings } from "@/server/settings/schema";
import { callTool } from "@/server/tools/call";
import type { Invoker, RunLease } from "@/server/tools/tool";
import type { Budget } from "./conversation/budget";
import { compact } from "./conversation/compact";
import { type Frame, fitPrompt } from "./conversation/fit";
import { frameOf } from "./conversation/frame";
import { readHistory, saveHistory } from "./conversation/history";
import { failureOf, LimitReached } from "./failure";
import type { Hold } from "./lease";
import { readMemory } from "./memory";
import { refuseRepeat } from "./repeats";
import { type Ending, type Run, saveProgress } from "./run-record";
import { type Claim, parseVerdict } from "./verdict";

/** A request that overflows the model's real window is cut to this share of its size, twice at most. */
const SHRINK = { share: 0.6, times: 2 };

/** Summarising may take this much of the run's time. */
const SUMMARY_TIME_SHARE = 0.25;

export interface Talk extends Invoker {
  hold: Hold;
  run: Run;
  budget: Budget;
  settings: Invoker["settings"] &
    Pick<Settings, "context_tokens" | "max_reply_tokens" | "max_turns_per_run" | "max_tokens_per_run">;
}

/** The sizes that the settings allow, until the server shows that its window is smaller. */
interface Window {
  promptTokens: number;
  replyTokens: number;
}

/** Talks with the model until it gives its verdict, fails, or reaches a limit. Throws only `lease_lost`. */
export async function converse(ctx: Context, talk: Talk): Promise<Ending> {
  try {
    return { claim: await takeTurns(ctx, talk) };
  } catch (thrown) {
    const error = talk.hold.signal.aborted ? talk.hold.signal.reason : thrown;
    if (isLeaseLost(error)) throw error;
    const failure = failureOf(ctx, error, talk.run.messages);
    if (!ctx.shutdown.aborted) ctx.log.warn({ run: talk.run.id, err: error }, "an agent run ended early");
    return { failure };
  }
}

async function takeTurns(ctx: Context, talk: Talk): Promise<Claim | null> {
  const { hold, run, settings, budget } = talk;
  const save = (): Promise<void> => hold.write((tx) => saveProgress(tx, run));
  const invoker = { ...talk, hold: savingProgress(hold, run) };
  const window = { promptTokens: settings.context_tokens, replyTokens: settings.max_reply_tokens };
  const frame = await prepareFrame(ctx, talk);

  for (let turn = 0; turn < settings.max_turns_per_run; turn++) {
    if (run.tokens >= settings.max_tokens_per_run) throw new LimitReached("max_tokens_per_run");
    await save();
    const { message, cutOff } = await nextReply(ctx, talk, frame, window);
    run.messages.push({ ...message, content: capTokens(message.content, budget.replyText) });
    if (message.calls.length === 0) {
      if (cutOff) throw new LimitReached("max_reply_tokens", "The reply was cut off, and must be briefer.");
      return parseVerdict(message.content);
    }

    for (const call of message.calls) {
      // Save before each call, so that a crash leaves a record of what was done and what was about to be.
      await save();
      hold.signal.throwIfAborted();
      // A slow tool may go on after an abort, but it cannot write once the run has lost its lease.
      const result =
        (await refuseRepeat(ctx, call, run)) ??
        (await unlessAborted(hold.signal, callTool(ctx, call, invoker)));
      run.messages.push({ role: "tool", callId: call.id, content: capTokens(result, budget.toolResult) });
    }
  }
  throw new LimitReached("max_turns_per_run");
}

/** Commits the run's record with each write of a tool's, so that it is true however the run ends. */
function savingProgress(hold: Hold, run: Run): RunLease {
  return {
    guard: hold.guard,
    write: (change) =>
      hold.write(async (tx) => {
        const result = await change(tx);
        await saveProgress(tx, run);
        return result;
      }),
  };
}

/** Reads the agent's memory and history, and compacts the history if it has grown too large. */
async function prepareFrame(ctx: Context, talk: Talk): Promise<Frame> {
  const { hold, budget } = talk;
  const memory = await readMemory(ctx);
  const history = await readHistory(ctx);
  const frame = frameOf(memory, history, budget);

  const roomTokens = budget.total - promptTokens({ ...frame, messages: frame.summary });
  const until = after(ctx.clock.now(), msSince(ctx.clock.now(), hold.deadline) * SUMMARY_TIME_SHARE);
  const compacted = await compact(history, roomTokens, budget, (prompt) =>
    ask(ctx, talk, "summary", prompt, until),
  );
  if (compacted === history) return frame;

  await hold.write((tx) => saveHistory(tx, compacted));
  return frameOf(memory, compacted, budget);
}

async function nextReply(ctx: Context, talk: Talk, frame: Frame, window: Window): Promise<ChatReply> {
  const { messages } = talk.run;
  const takenCallIds = callIds(frame.runs.flat());
  for (let shrunk = 0; ; shrunk++) {
    const prompt =
      fitPrompt(frame, messages, window.promptTokens) ??
      fitPrompt({ ...frame, summary: [], runs: [] }, messages, talk.budget.total);
    if (!prompt) throw new LimitReached("context_tokens");
    try {
      const question = { ...prompt, takenCallIds, maxReplyTokens: window.replyTokens };
      return await ask(ctx, talk, "agent", question, talk.hold.deadline);
    } catch (error) {
      if (!(error instanceof LlmError) || error.code !== "overflow" || shrunk === SHRINK.times) throw error;
      window.promptTokens = Math.floor(promptTokens(prompt) * SHRINK.share);
      // Some servers count the reply's cap as part of the request.
      window.replyTokens = Math.ceil(window.replyTokens * SHRINK.share);
    }
  }
}

function ask(
  ctx: Context,
  { run, hold }: Talk,
  purpose: Purpose,
  question: Omit<Question, "timeoutMs">,
  until: Date,
): Promise<ChatReply> {
  return askModel(ctx, purpose, {
    ...question,
    signal: hold.signal,
    timeoutMs: msSince(ctx.clock.now(), until),
    forOperator: run.beyondDailyLimit,
    onUsage: (usage) => {
      run.tokens += usage.promptTokens + usage.completionTokens;
    },
  });
}
