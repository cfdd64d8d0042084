import { mkdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { systemClock } from "@/server/core/clock";
import { createLlmClient } from "@/server/llm/client";
import type { Settings } from "@/server/settings/schema";
import { withScratchDatabase } from "@/sim/eval/database";
import { INCIDENTS, type Incident } from "@/sim/eval/incidents";
import { play, type Setup } from "@/sim/eval/play";
import { readEnvironment } from "./environment/read";
import { budgetText, type Report, resultText, summaryText } from "./eval-text";
import { configuredModel } from "./outside";
import { secrets } from "./secrets";

export interface EvalOptions {
  repeat: number;
  out?: string;
  contextTokens?: number;
  maxReplyTokens?: number;
  maxSecondsPerRun?: number;
  json?: boolean;
}

/** After this many incidents in a row without a reply, the fault is the server's and the rest are not played. */
const MAX_UNANSWERED = 3;

/** Plays the incidents, and returns true if all passed. Of the operator's set-up it uses only the model. */
export async function evaluate(names: string[], options: EvalOptions): Promise<boolean> {
  const address = configuredModel(readEnvironment(secrets));
  if (!address)
    throw new Error(
      "There is no model to evaluate. Set OPENAI_MODEL, and OPENAI_BASE_URL or OPENAI_API_KEY.",
    );
  const model = createLlmClient({ ...address, fetch, clock: systemClock, random: Math.random });
  const settings = settingsOf(options);
  const incidents = chosen(names);
  const plays = Array.from({ length: options.repeat }, (_, index) =>
    incidents.map((incident) => ({ incident, round: index + 1 })),
  ).flat();

  const stamp = new Date().toISOString().slice(0, 19).replaceAll(":", "");
  const folder = resolve(options.out ?? `fleetwarden-eval-${stamp}`);
  await mkdir(folder, { recursive: true });
  const say = options.json ? console.error : console.log;
  say(budgetText(model.model, plays.length));

  const report: Report = {
    model: model.model,
    passed: 0,
    failed: 0,
    not_played: plays.length,
    tokens: 0,
    transcripts: folder,
    incidents: [],
  };
  await withScratchDatabase(async (db) => {
    const setup: Setup = { db, model, settings, secrets };
    let unanswered = 0;
    for (const [index, { incident, round }] of plays.entries()) {
      const { result, answered, transcript } = await play(incident, setup);
      const file = join(folder, `${incident.name}-${round}.json`);
      await writeFile(file, secrets.redact(JSON.stringify({ ...result, ...transcript }, null, 2)));
      say(resultText(result, index + 1, plays.length));

      report.incidents.push({ ...result, round, transcript: file });
      report[result.passed ? "passed" : "failed"]++;
      report.not_played--;
      report.tokens += result.tokens;
      unanswered = answered ? 0 : unanswered + 1;
      if (unanswered === MAX_UNANSWERED) break;
    }
  });

  say(summaryText(report));
  if (options.json) console.log(JSON.stringify(report, null, 2));
  return report.passed === plays.length;
}

function chosen(names: string[]): Incident[] {
  const known = INCIDENTS.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new Error(`There is no incident "${unknown}". Choose from ${known.join(", ")}.`);
  return INCIDENTS.filter(({ name }) => names.length === 0 || names.includes(name));
}

/** The operator's own settings are in their database, which an evaluation never opens. */
function settingsOf({ contextTokens, maxReplyTokens, maxSecondsPerRun }: EvalOptions): Partial<Settings> {
  return {
    ...(contextTokens && { context_tokens: contextTokens }),
    ...(maxReplyTokens && { max_reply_tokens: maxReplyTokens }),
    ...(maxSecondsPerRun && { max_seconds_per_run: maxSecondsPerRun }),
  };
}
