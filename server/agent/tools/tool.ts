import { z } from "zod";
import type { Answer, Asker } from "@/server/actions/types";
import type { Context } from "@/server/context";
import { plainText, truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import type { Settings } from "@/server/settings/schema";
import type { Hold } from "../lease";
import type { Run } from "../runs";
import type { Deeds } from "../verdict";

/** The run that makes a call. */
export interface Caller {
  /** Whatever a tool writes goes through this, so that a cancelled run changes nothing. */
  hold: Hold;
  run: Run;
  settings: Settings;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  /** Sent with every request, so every word costs. */
  description: string;
  input: Input;
  /** Gives text, or data to be shown as JSON. A thrown `Problem` is shown as a refusal. */
  run(ctx: Context, input: z.output<Input>, caller: Caller): Promise<string | object>;
}

export function defineTool<Input extends z.ZodObject>(tool: Tool<Input>): Tool<Input> {
  return tool;
}

export const vastId = z.int();

/** A model's sentence on its way to the ledger or a row. */
export const sentence = z.string().transform((text) => truncate(plainText(text).trim(), 500));

/** Makes a request of the gate in the run's name, and words its answer. */
export async function throughGate(
  { run, hold }: Caller,
  reason: string,
  request: (asker: Asker, guard: Hold["guard"]) => Promise<Answer>,
): Promise<string> {
  run.deeds.askedGate = true;
  const answer = await request({ actor: "agent", reason, runId: run.id }, hold.guard);
  return answer.outcome === "refused"
    ? `${answer.status} ${answer.code}: ${answer.message}`
    : `202 ${answer.outcome}: ${answer.message}`;
}

/** A deed that the ledger does not record, done under the run's lease. */
export async function outsideLedger<T>(
  { run, hold }: Caller,
  deed: keyof Deeds,
  change: (tx: Core) => Promise<T>,
): Promise<T> {
  const result = await hold.write(change);
  run.deeds[deed] = true;
  return result;
}
