import { isIP } from "node:net";
import type { Config } from "@/server/core/config";
import { Problem } from "@/server/core/errors";
import type { Services } from "./types";

/**
 * Refuses a name that is not ours, which is how a web page reaches a private address by DNS rebinding.
 * An IP address cannot be rebound, so any is allowed.
 */
export function checkHost(headers: Headers, { ctx, allowedHosts }: Services): void {
  const name = URL.parse(`http://${headers.get("host") ?? ""}`)?.hostname ?? "";
  const ours = ["localhost", new URL(ctx.config.publicUrl).hostname, ...allowedHosts];
  if (isIP(name.replace(/^\[|\]$/g, "")) || ours.includes(name)) return;
  const fix = "To reach Fleetwarden by this name, set FLEETWARDEN_PUBLIC_URL to it.";
  throw new Problem(403, "foreign_host", `The Host header is not one of this installation's. ${fix}`);
}

/**
 * Refuses requests that a browser sends from another site, unless someone is following a link. Scripts pass,
 * as they send neither Origin nor Sec-Fetch-Site.
 */
export function checkSite(request: Request, config: Config): void {
  const { headers } = request;
  const origin = headers.get("origin");
  const isForeignOrigin =
    origin !== null &&
    origin !== new URL(config.publicUrl).origin &&
    URL.parse(origin)?.host !== headers.get("host");
  const isFollowedLink = request.method === "GET" && headers.get("sec-fetch-dest") === "document";
  // Browsers treat another port of this machine as "same-site" and send our cookie, so refuse that too.
  const isForeignFetch = /^(cross|same)-site$/.test(headers.get("sec-fetch-site") ?? "") && !isFollowedLink;
  if (isForeignOrigin || isForeignFetch) {
    throw new Problem(403, "cross_site", "Requests from other sites are refused.");
  }
}

/** Whether the browser reached us through the operator's HTTPS proxy. */
export function isOverHttps(headers: Headers, config: Config): boolean {
  const { protocol, host } = new URL(config.publicUrl);
  return (
    (protocol === "https:" && headers.get("host") === host) || headers.get("x-forwarded-proto") === "https"
  );
}
