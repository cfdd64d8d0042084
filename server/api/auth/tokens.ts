import { createHash, createHmac, randomBytes } from "node:crypto";
import type { Actor } from "@/server/core/actor";
import { MINUTE_MS, msSince } from "@/server/core/clock";
import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import type { Installation, Token } from "@/server/db/types";
import type { Role } from "../types";

/** The prefix lets `Secrets` recognise and redact a token whose value it does not know. */
export const TOKEN_PREFIX = "fwt_";

export function generateToken(): string {
  return `${TOKEN_PREFIX}${randomBytes(32).toString("base64url")}`;
}

/** The operator's token when none is set. It is derived, so replicas and restored backups agree on it. */
export function defaultOperatorToken({ secret }: Installation): string {
  return `${TOKEN_PREFIX}${createHmac("sha256", secret).update("operator token").digest("base64url")}`;
}

/** A fast hash is enough, because a named token is 256 random bits. */
export function hashToken(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

/** Returns the new token. Only its hash is stored, so it can never be shown again. */
export async function createToken(core: Core, name: string, role: Role, actor: Actor): Promise<string> {
  const token = generateToken();
  const { count } = await core.db.token.createMany({
    data: { name, role, hash: hashToken(token), createdBy: actor, createdAt: core.clock.now() },
    skipDuplicates: true,
  });
  if (count === 0) {
    const why = "Names stay taken after a token is revoked, so that the ledger stays clear. Choose another.";
    throw new Problem(409, "name_taken", `A token is already named "${name}". ${why}`);
  }
  core.log.info({ name, role, actor }, "Created a token");
  core.signals.changed();
  return token;
}

export async function revokeToken(core: Core, id: number, actor: Actor): Promise<Token> {
  await core.db.token.updateMany({ where: { id, revokedAt: null }, data: { revokedAt: core.clock.now() } });
  const token = await core.db.token.findUnique({ where: { id } });
  if (!token) throw new Problem(404, "not_found", `There is no token ${id}.`);
  core.log.info({ name: token.name, actor }, "Revoked a token");
  core.signals.changed();
  return token;
}

/** Finds a token that still works, and notes its use, at most once a minute. */
export async function findActiveToken(
  core: Core,
  where: { id: number } | { hash: string },
): Promise<Token | null> {
  const token = await core.db.token.findUnique({ where });
  if (!token || token.revokedAt) return null;
  const now = core.clock.now();
  if (!token.lastUsedAt || msSince(token.lastUsedAt, now) > MINUTE_MS) {
    await core.db.token.update({ where: { id: token.id }, data: { lastUsedAt: now } });
  }
  return token;
}
