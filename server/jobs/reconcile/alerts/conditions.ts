import { z } from "zod";
import { defineFact } from "@/server/db/facts";

/** Something that an alert or a wake of the agent waits on, so that its length is measured from tick to tick. */
export type Condition =
  | "cannot_rent"
  | "no_help"
  | "nothing_finished"
  | "nothing_finishes"
  | "nothing_shows_work"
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
export const sinceFact = defineFact("conditions", sinceSchema, {});
