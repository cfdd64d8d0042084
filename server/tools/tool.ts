import { z } from "zod";
import type { Answer, Asker } from "@/server/actions/types";
import type { Context } from "@/server/context";
import type { Actor } from "@/server/core/actor";
import { plainText, truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import type { Settings } from "@/server/settings/schema";
import { type Authored, authorOf } from "@/server/triggers/author";

/** Lets a run write for only as long as it holds its lease. */
export interface RunLease {
  /** Throws `lease_lost` unless the lease is still held, and keeps it until `tx` ends. */
  guard(tx: Core): Promise<void>;
  /** A transaction that commits only while the lease is held. */
  write<T>(body: (tx: Core) => Promise<T>): Promise<T>;
}

/** Whoever calls a tool: a run of the agent, or an assistant over MCP, whose call has no run id. */
export interface Invoker {
  actor: Actor;
  /** Whatever a tool writes goes through this, so that a cancelled run changes nothing. */
  hold: RunLease;
  run: { id?: number; triggers: readonly Authored[]; deeds: Deeds };
  settings: Pick<
    Settings,
    "max_instances" | "max_dollars_per_hour" | "max_dollars_per_day" | "agent_interval_seconds"
  >;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  /** The description is sent with every request, so keep it short. */
  description: string;
  /** A tool that `reads` changes nothing. One that `disrupts` can end a machine's jobs or lose a note. */
  effect: "reads" | "acts" | "disrupts";
  input: Input;
  /** Gives text, or data to be shown as JSON. A thrown `Problem` is shown as a refusal. */
  run(ctx: Context, input: z.output<Input>, invoker: Invoker): Promise<string | object>;
}

export function defineTool<Input extends z.ZodObject>(tool: Tool<Input>): Tool<Input> {
  return tool;
}

export const vastId = z.int();

/** Some models fill in every argument, so an empty name means that none was given. */
export const poolName = z
  .string()
  .max(100)
  .nullish()
  .transform((name) => name || undefined);

/** Text from the model, cleaned and shortened so that it can be stored. */
export const sentence = z.string().transform((text) => truncate(plainText(text).trim(), 500));

/** Sends a request to the gate on behalf of the run, and returns the answer as text for the model. */
export async function throughGate(
  { actor, run, hold }: Invoker,
  reason: string,
  request: (asker: Asker, guard: RunLease["guard"]) => Promise<Answer>,
): Promise<string> {
  run.deeds.askedGate = true;
  const answer = await request({ actor, reason, runId: run.id, author: authorOf(run.triggers) }, hold.guard);
  return answer.outcome === "refused"
    ? `${answer.status} ${answer.code}: ${answer.message}`
    : `202 ${answer.outcome}: ${answer.message}`;
}

/** Makes a change that the ledger does not record, under the run's lease, and notes it in `run.deeds`. */
export function outsideLedger<T>(
  { run, hold }: Invoker,
  deed: keyof Deeds,
  change: (tx: Core) => Promise<T>,
): Promise<T> {
  return hold.write(async (tx) => {
    const result = await change(tx);
    run.deeds[deed] = true;
    return result;
  });
}

/** What a run did that its ledger rows do not show. */
export interface Deeds {
  /** The run asked the gate for something, even if the refusal was counted on another run's ledger row. */
  askedGate: boolean;
  /** The run sent an alert. It must stay in the context, or the next run would send the same alert again. */
  sentAlert: boolean;
  /** The run scheduled a wake or changed a note. Both are stored elsewhere, so it may still count as idle. */
  keptMemory: boolean;
}
