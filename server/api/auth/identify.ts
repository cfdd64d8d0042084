import { createHmac, timingSafeEqual } from "node:crypto";
import { parse, serialize } from "cookie";
import { DAY_MS, SECOND_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { Token } from "@/server/db/types";
import type { Caller, Services } from "../types";
import { findActiveToken, hashToken } from "./tokens";

const SESSION_MS = 30 * DAY_MS;

/** The operator's own token has no row. */
const OPERATOR_TOKEN_ID = 0;

/** Generated tokens are longer than this. Only a token that the operator chose can be shorter. */
export const UNGUESSABLE_LENGTH = 32;

/** A session's cookie: the token's id, when the session ends, and a signature. */
const SESSION = /^(\d{1,9})\.(\d{1,15})\.([\w-]{43})$/;

interface Session {
  tokenId: number;
  endsAtMs: number;
  signature: string;
}

export interface Identity extends Caller {
  tokenId: number;
  tokenHash: string;
}

/** Who sent the request: by its bearer token if it has one, and otherwise by its cookie. */
export async function identify(services: Services, headers: Headers): Promise<Identity | null> {
  const bearer = headers.get("authorization")?.match(/^Bearer +(.+)$/i)?.[1];
  if (bearer) return identifyBearer(services, bearer, headers);
  const session = sessionIn(services.ctx, headers);
  return session && identifySession(services, session);
}

/** Revokes the request's session, so that any copy of its cookie stops working too. */
export async function endSession(services: Services, headers: Headers): Promise<void> {
  const { ctx } = services;
  const session = sessionIn(ctx, headers);
  if (!session || !(await identifySession(services, session))) return;
  const data = { signature: session.signature, expiresAt: new Date(session.endsAtMs) };
  await ctx.db.endedSession.createMany({ data, skipDuplicates: true });
  await ctx.db.endedSession.deleteMany({ where: { expiresAt: { lt: ctx.clock.now() } } });
}

function sessionIn(core: Core, headers: Headers): Session | null {
  const cookie = parse(headers.get("cookie") ?? "")[cookieName(core)];
  const [, tokenId, endsAtMs, signature] = SESSION.exec(cookie ?? "") ?? [];
  return signature ? { tokenId: Number(tokenId), endsAtMs: Number(endsAtMs), signature } : null;
}

/**
 * Any route reveals whether a token is right, so guesses are limited here as at sign-in. Long tokens are
 * exempt: behind a proxy all clients share one address, so a stranger could lock out the operator's scripts.
 */
function identifyBearer(services: Services, token: string, headers: Headers): Promise<Identity | null> {
  const check = (): Promise<Identity | null> => identifyToken(services, token);
  const couldBeGuessed = Math.max(token.length, services.operatorToken.length) < UNGUESSABLE_LENGTH;
  return couldBeGuessed ? services.limits.bearer.attempt(headers, check) : check();
}

export async function identifyToken(services: Services, token: string): Promise<Identity | null> {
  const hash = hashToken(token);
  const operator = operatorIdentity(services);
  if (isSame(hash, operator.tokenHash)) return operator;
  if (isSame(hash, hashToken(services.commandToken))) return operator;
  return namedIdentity(await findActiveToken(services.ctx, { hash }));
}

async function identifySession(services: Services, session: Session): Promise<Identity | null> {
  const { ctx } = services;
  const { tokenId, endsAtMs, signature } = session;
  if (endsAtMs <= ctx.clock.now().getTime()) return null;
  const identity =
    tokenId === OPERATOR_TOKEN_ID
      ? operatorIdentity(services)
      : namedIdentity(await findActiveToken(ctx, { id: tokenId }));
  if (!identity || !isSame(signature, sign(ctx, identity, endsAtMs))) return null;
  return (await ctx.db.endedSession.count({ where: { signature } })) === 0 ? identity : null;
}

/** A `Set-Cookie` value that starts a session, or with no identity ends it. */
export function sessionCookie(core: Core, identity: Identity | null, isSecure: boolean): string {
  const endsAtMs = core.clock.now().getTime() + SESSION_MS;
  const session = identity ? `${identity.tokenId}.${endsAtMs}.${sign(core, identity, endsAtMs)}` : "";
  return serialize(cookieName(core), session, {
    path: "/",
    httpOnly: true,
    // With "strict", someone who follows the link in an alert would be shown the sign-in page.
    sameSite: "lax",
    secure: isSecure,
    maxAge: identity ? SESSION_MS / SECOND_MS : 0,
  });
}

/** The signature covers the token's hash, so changing the token ends its sessions. */
function sign(core: Core, { tokenHash }: Identity, endsAtMs: number): string {
  return createHmac("sha256", core.installation.secret)
    .update(`session:${tokenHash}:${endsAtMs}`)
    .digest("base64url");
}

/** Browsers share cookies between ports, so each installation on one computer needs its own cookie name. */
function cookieName(core: Core): string {
  return `fleetwarden_${core.installation.tag}`;
}

function operatorIdentity({ operatorToken }: Services): Identity {
  return {
    actor: "operator",
    role: "operator",
    tokenId: OPERATOR_TOKEN_ID,
    tokenHash: hashToken(operatorToken),
  };
}

function namedIdentity(token: Token | null): Identity | null {
  return (
    token && { actor: `operator:${token.name}`, role: token.role, tokenId: token.id, tokenHash: token.hash }
  );
}

/** Compares two digests in constant time. They must have the same length. */
function isSame(a: string, b: string): boolean {
  return timingSafeEqual(Buffer.from(a), Buffer.from(b));
}
