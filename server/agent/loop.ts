import { addAbortListener } from "node:events";
import type { Context } from "@/server/context";
import { after, msSince, SECOND_MS } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import { counted } from "@/server/core/format";
import { plainText, truncate } from "@/server/core/text";
import { askModel } from "@/server/llm/ask";
import { capTokens, promptTokens } from "@/server/llm/tokens";
import { type ChatReply, LlmError, type Prompt } from "@/server/llm/types";
import type { Purpose } from "@/server/llm/usage";
import { callIds } from "@/server/llm/wire";
import type { Settings } from "@/server/settings/schema";
import type { Budget } from "./context/budget";
import { compact } from "./context/compact";
import { type Frame, fitPrompt } from "./context/fit";
import { frameOf } from "./context/frame";
import { readHistory, summaryFact } from "./context/history";
import { type Hold, isLeaseLost } from "./lease";
import { readMemory } from "./memory";
import { partialReport } from "./report";
import { type Ending, isForOperator, type Run, saveProgress } from "./runs";
import { callTool } from "./tools/call";
import { parseVerdict } from "./verdict";

/** A request that overflows the model's real window is cut to this share of its size, twice at most. */
const SHRINK = { share: 0.6, times: 2 };

/** A summary may take this much of the run's time. */
const SUMMARY_TIME_SHARE = 0.25;

export interface Sitting {
  hold: Hold;
  run: Run;
  settings: Settings;
  budget: Budget;
}

interface Talk extends Sitting {
  deadline: Date;
  /** Aborts with the hold, and at the deadline. */
  signal: AbortSignal;
  /** As the settings have them, until the server shows that its window is smaller. */
  limitTokens: number;
  maxReplyTokens: number;
}

class LimitReached extends Error {}

/** Talks with the model until it gives its verdict, fails, or reaches a limit. Throws only `lease_lost`. */
export async function converse(ctx: Context, sitting: Sitting): Promise<Ending> {
  const { hold, run, settings, budget } = sitting;
  const limitMs = settings.max_seconds_per_run * SECOND_MS;
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(outOfTime(settings)), limitMs).unref();
  addAbortListener(hold.signal, () => stop.abort(hold.signal.reason));
  const deadline = after(run.startedAt, limitMs);
  const sizes = { limitTokens: budget.total, maxReplyTokens: settings.max_reply_tokens };
  try {
    return await takeTurns(ctx, { ...sitting, ...sizes, deadline, signal: stop.signal });
  } catch (error) {
    if (isLeaseLost(error)) throw error;
    const code =
      error instanceof LlmError ? error.code : error instanceof LimitReached ? "limit" : "internal";
    if (code === "internal" && !stop.signal.aborted) ctx.log.error({ err: error }, "an agent run failed");
    const why = truncate(ctx.secrets.redact(plainText(describeError(error))), 600);
    return { failure: { code, message: `${why} ${partialReport(run.messages)}`.trim() } };
  } finally {
    clearTimeout(timer);
  }
}

async function takeTurns(ctx: Context, talk: Talk): Promise<Ending> {
  const { hold, run, settings, budget } = talk;
  await hold.write((tx) => saveProgress(tx, run));
  const frame = await prepareFrame(ctx, talk);

  for (let turn = 0; turn < settings.max_turns_per_run; turn++) {
    const { message } = await nextReply(ctx, talk, frame);
    run.messages.push({
      ...message,
      content: capTokens(ctx.secrets.redact(message.content), budget.replyText),
    });
    if (message.calls.length === 0) return { claim: parseVerdict(message.content) };

    // Saved first, so that a run that dies here leaves a record of what it was about to do.
    await hold.write((tx) => saveProgress(tx, run));
    for (const call of message.calls) {
      const result = await unlessAborted(talk.signal, () => callTool(ctx, call, talk));
      run.messages.push({ role: "tool", callId: call.id, content: capTokens(result, budget.toolResult) });
    }
    await hold.write((tx) => saveProgress(tx, run));
  }
  throw new LimitReached(`It reached its limit of ${counted(settings.max_turns_per_run, "turn")}.`);
}

/** Reads memory and history, and compacts the history if it has outgrown its room. */
async function prepareFrame(ctx: Context, talk: Talk): Promise<Frame> {
  const memory = await readMemory(ctx);
  const history = await readHistory(ctx);
  const frame = frameOf(memory, history, talk.budget);
  const roomTokens = talk.budget.total - promptTokens({ ...frame, messages: frame.summary });
  const until = after(talk.run.startedAt, talk.settings.max_seconds_per_run * SECOND_MS * SUMMARY_TIME_SHARE);
  const compacted = await compact(history, roomTokens, talk.budget, (prompt) =>
    ask(ctx, talk, "summary", prompt, until),
  );
  if (compacted === history) return frame;

  await talk.hold.write(async (tx) => {
    const staying = compacted.runs.map((run) => run.id);
    await tx.db.agentRun.updateMany({
      where: { inContext: true, id: { notIn: staying } },
      data: { inContext: false },
    });
    await summaryFact.write(tx, { ...compacted.summary, text: tx.secrets.redact(compacted.summary.text) });
  });
  return frameOf(memory, compacted, talk.budget);
}

async function nextReply(ctx: Context, talk: Talk, frame: Frame): Promise<ChatReply> {
  const { run, settings } = talk;
  if (ctx.clock.now() >= talk.deadline) throw outOfTime(settings);
  if (run.tokens >= settings.max_tokens_per_run) {
    throw new LimitReached(`It reached its limit of ${counted(settings.max_tokens_per_run, "token")}.`);
  }

  const takenCallIds = callIds(frame.runs.flat());
  for (let shrunk = 0; ; shrunk++) {
    const prompt = fitPrompt(frame, run.messages, talk.limitTokens);
    if (!prompt) throw new LimitReached(`It no longer fitted in ${counted(talk.limitTokens, "token")}.`);
    try {
      return await ask(ctx, talk, "agent", { ...prompt, takenCallIds }, talk.deadline);
    } catch (error) {
      if (!(error instanceof LlmError) || error.code !== "overflow" || shrunk === SHRINK.times) throw error;
      // The history gives way, but not the run itself. Some servers count the reply's cap too.
      const runAlone = promptTokens({ ...frame, messages: run.messages }) + talk.budget.toolResult;
      const smaller = Math.max(runAlone, Math.floor(promptTokens(prompt) * SHRINK.share));
      talk.limitTokens = Math.min(talk.limitTokens, smaller);
      talk.maxReplyTokens = Math.ceil(talk.maxReplyTokens * SHRINK.share);
    }
  }
}

function ask(
  ctx: Context,
  { run, signal, maxReplyTokens }: Talk,
  purpose: Purpose,
  prompt: Prompt & { takenCallIds?: string[] },
  until: Date,
): Promise<ChatReply> {
  return askModel(ctx, purpose, {
    ...prompt,
    signal,
    maxReplyTokens,
    timeoutMs: msSince(ctx.clock.now(), until),
    forOperator: isForOperator(run),
    onUsage: (usage) => {
      run.tokens += usage.promptTokens + usage.completionTokens;
    },
  });
}

function outOfTime(settings: Settings): LimitReached {
  return new LimitReached(`It reached its limit of ${counted(settings.max_seconds_per_run, "second")}.`);
}

/** Stops waiting for a slow tool. The tool may go on, but the fence keeps it from acting once the run has ended. */
function unlessAborted<T>(signal: AbortSignal, start: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const listening = addAbortListener(signal, () => reject(signal.reason));
    start()
      .then(resolve, reject)
      .finally(() => listening[Symbol.dispose]());
  });
}
