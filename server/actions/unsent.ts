import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Action, Instance, Prisma } from "@/server/db/types";
import type { Mandate } from "./types";

/** What an admitted action keeps until it is first sent, so that it can be judged again and called off. */
export interface Unsent {
  mandate: Mandate | null;
  /** The fields of its instance that admitting it changed, as they were before. */
  undo: Partial<Instance>;
}

const storedTime = z.iso.datetime();

/** Builds the `unsent` column. An action that overrides an unsent one also takes over that action's `undo`. */
export function toUnsent(
  mandate: Mandate | null,
  before: Instance,
  after: Instance,
  overridden: readonly Action[],
): Prisma.InputJsonObject {
  const changed = Object.entries(before).filter(
    ([field, value]) => !isDeepStrictEqual(value, after[field as keyof Instance]),
  );
  const inherited = overridden.flatMap((action) => Object.entries(unsentOf(action)?.undo ?? {}));
  return JSON.parse(JSON.stringify({ mandate, undo: Object.fromEntries([...changed, ...inherited]) }));
}

/** Null once the action has been sent. */
export function unsentOf(action: Pick<Action, "unsent">): Unsent | null {
  return JSON.parse(JSON.stringify(action.unsent), (_, value) =>
    storedTime.safeParse(value).success ? new Date(value) : value,
  );
}
