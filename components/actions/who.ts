import type { ActionView } from "@/server/reports/actions";

/** Who asked for an action, and on whose message. */
export function who({ actor, author }: Pick<ActionView, "actor" | "author">): string {
  return author ? `${actor}, for ${author}` : actor;
}
