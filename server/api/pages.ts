import { identify } from "./auth/identify";
import { checkHost } from "./origin";
import type { Services } from "./types";

/** The API checks its own requests. */
const API = /^\/(api(\/|$)|metrics$)/;

/** What the sign-in page needs. None of it holds data. */
const PUBLIC = /^\/(sign-in$|_next\/|favicon\.ico$|icon\.svg$|apple-icon\.png$)/;

/** A redirect to the sign-in page, or null if the page may be served. Throws for a foreign host. */
export async function guardPage(services: Services, url: URL, headers: Headers): Promise<Response | null> {
  if (API.test(url.pathname)) return null;
  checkHost(headers, services);
  if (PUBLIC.test(url.pathname)) return null;
  const caller = await identify(services, headers);
  if (caller && caller.role !== "mcp") return null;
  const next = url.pathname + url.search;
  const location = next === "/" ? "/sign-in" : `/sign-in?${new URLSearchParams({ next })}`;
  return new Response(null, { status: 307, headers: { location } });
}

/** Only scripts that carry the nonce run, and a page can load from, and send to, nowhere but here. */
export function contentSecurityPolicy(nonce: string, isHotReloading: boolean): string {
  return [
    "default-src 'self'",
    `script-src 'self' 'nonce-${nonce}'${isHotReloading ? " 'unsafe-eval'" : ""}`,
    // The chart and dialog libraries place things with inline styles.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}

export const SECURITY_HEADERS = {
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  "referrer-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
};
