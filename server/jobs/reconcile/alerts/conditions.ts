import { z } from "zod";
import { definePoolFact } from "@/server/db/facts";

/** A condition whose duration is tracked across ticks, to raise an alert or wake the agent. */
export type Condition =
  | "cannot_rent"
  | "no_help"
  | "nothing_finished"
  | "nothing_finishes"
  | "nothing_shows_work"
  | "rollout_held"
  | "storage_ping"
  | "workers_died"
  | `out_of_contact:${number}`
  | `event:${string}`;

/** The first release stored `cannot rent` for `cannot_rent`, and `event KEY` for `event:KEY`. */
function toCode(stored: string): string {
  return /^event[ :]/.test(stored) ? stored.replace(/^event /, "event:") : stored.replaceAll(" ", "_");
}

const sinceSchema = z
  .record(z.string(), z.number())
  .transform((since) => Object.fromEntries(Object.entries(since).map(([key, ms]) => [toCode(key), ms])));

/** Since when each condition has held without a break. */
export const sinceFact = definePoolFact("conditions", sinceSchema, {});
