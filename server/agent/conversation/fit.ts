import { capTokens, messageTokens, promptTokens } from "@/server/llm/tokens";
import type { Message, Prompt } from "@/server/llm/types";
import { shortenResults } from "./history";

/** Cutting a run's first message below this size would cut into the observation of the fleet. */
const MIN_OPENING_TOKENS = 150;

/** Everything that a request holds before the current run. */
export interface Frame extends Omit<Prompt, "messages"> {
  summary: Message[];
  /** Whole runs, oldest first. */
  runs: Message[][];
}

/**
 * Returns the fullest request that fits the limit, or null if even the current run does not fit. The least
 * useful text goes first. Only whole runs are removed, so a tool call always keeps its result.
 */
export function fitPrompt(frame: Frame, current: Message[], limitTokens: number): Prompt | null {
  const { system, tools } = frame;
  const room = limitTokens - promptTokens({ system, tools, messages: [] });
  const prompt = (...parts: Message[][]): Prompt => ({ system, tools, messages: parts.flat() });

  const whole = prompt(frame.summary, ...frame.runs, current);
  if (messageTokens(whole.messages) <= room) return whole;

  const run = fitRun(current, room);
  if (!run) return null;
  let left = room - messageTokens(run);
  const summary = messageTokens(frame.summary) <= left ? frame.summary : [];
  left -= messageTokens(summary);

  const runs: Message[][] = [];
  for (const past of frame.runs.toReversed()) {
    const short = shortenResults(past);
    left -= messageTokens(short);
    if (left < 0) break;
    runs.unshift(short);
  }
  return prompt(summary, ...runs, run);
}

/** Shortens earlier tool results, then the latest ones, then the first message. Model replies stay whole. */
function fitRun(current: Message[], room: number): Message[] | null {
  const latestTurn = Math.max(
    0,
    current.findLastIndex((message) => message.role === "assistant"),
  );
  const run = [...shortenResults(current.slice(0, latestTurn)), ...current.slice(latestTurn)];
  if (messageTokens(run) <= room) return run;

  const [opening, ...turns] = shortenResults(run);
  if (!opening) return null;
  const spare = room - messageTokens([opening, ...turns]);
  if (spare >= 0) {
    const shared = shortenResults(run, Math.floor(spare / Math.max(1, run.length - latestTurn - 1)) + 40);
    return messageTokens(shared) <= room ? shared : [opening, ...turns];
  }

  const openingTokens = room - messageTokens([{ role: "user", content: "" }, ...turns]) - 5;
  if (openingTokens < MIN_OPENING_TOKENS) return null;
  const cut: Message[] = [{ role: "user", content: capTokens(opening.content, openingTokens) }, ...turns];
  return messageTokens(cut) <= room ? cut : null;
}
