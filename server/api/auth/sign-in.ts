import { z } from "zod";
import { Problem } from "@/server/core/errors";
import { authorize } from "../access";
import { readJsonObject } from "../body";
import { isOverHttps } from "../origin";
import type { ApiContext, RawRoute } from "../types";
import { PEER_HEADER } from "./attempts";
import { endSession, identifyToken, sessionCookie } from "./identify";

const signInBody = z.object({ token: z.string() });

/** Returns the cookie of a new session. */
async function signIn(request: Request, api: ApiContext, token: string): Promise<string> {
  const identity = await api.limits.signIn.attempt(request.headers, () => identifyToken(api, token.trim()));
  if (!identity) {
    api.ctx.log.warn({ address: request.headers.get(PEER_HEADER) }, "Refused a sign-in");
    throw new Problem(401, "invalid_token", "That token is wrong, or it has been revoked.");
  }
  authorize(identity, "read");
  await api.onSignIn?.();
  return sessionCookie(api.ctx, identity, isOverHttps(request.headers, api.ctx.config));
}

export const signInLinkRoute: RawRoute = {
  method: "GET",
  path: "/api/sign-in",
  access: "open",
  summary: "The sign-in link: trades `?token=` for a session cookie, and redirects to the console",
  contentType: "text/plain",
  async handle(request, api) {
    try {
      const cookie = await signIn(request, api, new URL(request.url).searchParams.get("token") ?? "");
      return new Response(null, { status: 303, headers: { location: "/", "set-cookie": cookie } });
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      return new Response(null, { status: 303, headers: { location: `/sign-in?error=${error.code}` } });
    }
  },
};

export const signInRoute: RawRoute = {
  method: "POST",
  path: "/api/sign-in",
  access: "open",
  summary: "Trades `{token}` for a session cookie",
  contentType: "application/json",
  async handle(request, api) {
    const body = signInBody.safeParse(await readJsonObject(request));
    if (!body.success) throw new Problem(400, "invalid_input", 'Send the token as {"token": "..."}.');
    const cookie = await signIn(request, api, body.data.token);
    return Response.json({ ok: true }, { headers: { "set-cookie": cookie } });
  },
};

export const signOutRoute: RawRoute = {
  method: "POST",
  path: "/api/sign-out",
  access: "read",
  summary: "Ends the session, so that no copy of its cookie works",
  contentType: "application/json",
  async handle(request, api) {
    await endSession(api, request.headers);
    const cookie = sessionCookie(api.ctx, null, isOverHttps(request.headers, api.ctx.config));
    return Response.json({ ok: true }, { headers: { "set-cookie": cookie } });
  },
};
