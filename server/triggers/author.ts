import type { Trigger } from "@/server/db/types";

export type Authored = Pick<Trigger, "kind"> & { author?: string | null };

/** Whose message a run answers or, failing that, whose message led to its wake. */
export function authorOf(triggers: readonly Authored[]): string | undefined {
  const source = triggers.find(({ kind }) => kind === "message") ?? triggers.find(({ author }) => author);
  return source?.author ?? undefined;
}
