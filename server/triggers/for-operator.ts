import type { Trigger } from "@/server/db/types";

/** The operator is waiting for the run that these triggers start. */
export function isForOperator(triggers: readonly Pick<Trigger, "kind">[]): boolean {
  return triggers.some(({ kind }) => kind === "message" || kind === "button");
}
