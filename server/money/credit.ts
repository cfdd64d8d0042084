import { z } from "zod";
import { defineFact } from "@/server/db/facts";

const creditSchema = z.object({
  /** Null until it has been read. */
  dollars: z.number().nullable(),
  /** The latest attempt, good or not. */
  checkedAtMs: z.number().nullable(),
  /** When it was last seen to have run out. */
  outAtMs: z.number().nullable(),
});

export type Credit = z.infer<typeof creditSchema>;

export const creditFact = defineFact("credit", creditSchema, {
  dollars: null,
  checkedAtMs: null,
  outAtMs: null,
});

export function isOutOfCredit(credit: Pick<Credit, "dollars">): boolean {
  return credit.dollars !== null && credit.dollars <= 0;
}
