import { z } from "zod";
import type { Answer, Asker } from "@/server/actions/types";
import type { Context } from "@/server/context";
import { plainText, truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import type { Trigger } from "@/server/db/types";
import type { Settings } from "@/server/settings/schema";

/** Lets a run write for only as long as it holds its lease. */
export interface RunLease {
  /** Throws `lease_lost` unless the lease is still held, and keeps it until `tx` ends. */
  guard(tx: Core): Promise<void>;
  /** A transaction that commits only while the lease is held. */
  write<T>(body: (tx: Core) => Promise<T>): Promise<T>;
}

/** The run that calls a tool. */
export interface Invoker {
  /** Whatever a tool writes goes through this, so that a cancelled run changes nothing. */
  hold: RunLease;
  run: { id: number; triggers: readonly Pick<Trigger, "kind">[]; deeds: Deeds };
  settings: Settings;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  /** Sent with every request, so every word costs. */
  description: string;
  input: Input;
  /** Gives text, or data to be shown as JSON. A thrown `Problem` is shown as a refusal. */
  run(ctx: Context, input: z.output<Input>, invoker: Invoker): Promise<string | object>;
}

export function defineTool<Input extends z.ZodObject>(tool: Tool<Input>): Tool<Input> {
  return tool;
}

export const vastId = z.int();

/** A model's sentence on its way to the ledger or a row. */
export const sentence = z.string().transform((text) => truncate(plainText(text).trim(), 500));

/** Makes a request of the gate in the run's name, and words its answer. */
export async function throughGate(
  { run, hold }: Invoker,
  reason: string,
  request: (asker: Asker, guard: RunLease["guard"]) => Promise<Answer>,
): Promise<string> {
  run.deeds.askedGate = true;
  const answer = await request({ actor: "agent", reason, runId: run.id }, hold.guard);
  return answer.outcome === "refused"
    ? `${answer.status} ${answer.code}: ${answer.message}`
    : `202 ${answer.outcome}: ${answer.message}`;
}

/** A deed that the ledger does not record, done under the run's lease. */
export async function outsideLedger<T>(
  { run, hold }: Invoker,
  deed: keyof Deeds,
  change: (tx: Core) => Promise<T>,
): Promise<T> {
  const result = await hold.write(change);
  run.deeds[deed] = true;
  return result;
}

/** What a run did that its ledger rows do not show. */
export interface Deeds {
  /** It reached the gate, even if its refusal was counted on another run's row. */
  askedGate: boolean;
  /** Were such a run forgotten, the next would page the operator again. */
  sentAlert: boolean;
  /** It scheduled a wake or changed a note. Both outlive the conversation, so it may still be idle. */
  keptMemory: boolean;
}
