import { promptTokens } from "@/server/llm/tokens";
import { TOOL_DEFINITIONS } from "@/server/tools/registry";
import { INSTRUCTIONS } from "../instructions";

/** The most tokens that each part of a request may take. If the total is too large, `fitPrompt` cuts it. */
export interface Budget {
  total: number;
  objectives: number;
  notes: number;
  snapshot: number;
  summary: number;
  /** For all of a run's triggers together. Triggers that do not fit wait for the next run. */
  triggers: number;
  toolResult: number;
  replyText: number;
}

/** Shares out the tokens that are left after the instructions and the tool definitions. */
export function budgetFor(contextTokens: number): Budget {
  const fixed = promptTokens({ system: INSTRUCTIONS, messages: [], tools: TOOL_DEFINITIONS });
  const share = (part: number, most = Number.POSITIVE_INFINITY): number =>
    Math.min(most, Math.max(0, Math.floor((contextTokens - fixed) * part)));
  return {
    total: contextTokens,
    objectives: share(0.35),
    notes: share(0.15),
    snapshot: share(0.04),
    summary: share(0.1, 1_500),
    triggers: share(0.65, 20_000),
    toolResult: share(0.15, 2_000),
    replyText: share(0.25, 4_000),
  };
}
