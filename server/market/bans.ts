import type { Actor } from "@/server/core/actor";
import { after, HOUR_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { Ban } from "@/server/db/types";

export interface BanRequest {
  hostId: number;
  /** Without one, a ban that stands keeps its own. */
  reason: string | undefined;
  actor: Actor;
  hours: number;
}

/** Keeps a host out of searches. The operator may shorten a ban that stands. The planner only lengthens it. */
export async function banHost(core: Core, { hostId, reason, actor, hours }: BanRequest): Promise<Ban> {
  const createdAt = core.clock.now();
  const expiresAt = after(createdAt, hours * HOUR_MS);
  const standing = await core.db.ban.findFirst({ where: { hostId, expiresAt: { gt: createdAt } } });
  if (actor === "planner" && standing && standing.expiresAt >= expiresAt) return standing;

  const words = core.secrets.clean(reason ?? standing?.reason ?? "Banned by hand.", 500);
  // A person's ban stays theirs, in their words, so that the planner never lifts it.
  const theirs = actor === "planner" && standing?.actor !== "planner" ? standing : null;
  const ban = { reason: theirs?.reason ?? words, actor: theirs?.actor ?? actor, createdAt, expiresAt };
  const saved = await core.db.ban.upsert({ where: { hostId }, create: { hostId, ...ban }, update: ban });
  core.signals.changed();
  return saved;
}

export async function liftBan(core: Core, hostId: number): Promise<void> {
  await core.db.ban.deleteMany({ where: { hostId } });
  core.signals.changed();
}

/** Lifts the planner's bans on these rentals' hosts. A ban by the operator or the agent stays. */
export async function liftPlannerBans(
  { db }: Pick<Core, "db">,
  rentals: readonly { hostId: number | null }[],
): Promise<void> {
  const hostIds = rentals.flatMap(({ hostId }) => hostId ?? []);
  if (hostIds.length > 0) await db.ban.deleteMany({ where: { hostId: { in: hostIds }, actor: "planner" } });
}

export function activeBans({ db, clock }: Pick<Core, "db" | "clock">): Promise<Ban[]> {
  return db.ban.findMany({ where: { expiresAt: { gt: clock.now() } }, orderBy: { hostId: "asc" } });
}
