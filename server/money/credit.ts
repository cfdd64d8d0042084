import { defineFact } from "@/server/db/facts";

export interface Credit {
  /** Null until it has been read. */
  dollars: number | null;
  /** The latest attempt, good or not. */
  checkedAtMs: number | null;
  /** When it was last seen to have run out. */
  outAtMs: number | null;
}

export const creditFact = defineFact<Credit>("credit", { dollars: null, checkedAtMs: null, outAtMs: null });

export function isOutOfCredit(credit: Pick<Credit, "dollars">): boolean {
  return credit.dollars !== null && credit.dollars <= 0;
}
