export function refuse(status: number, error: string, msg: string, extra: object = {}): Response {
  return Response.json({ success: false, error, msg, ...extra }, { status });
}

export function keyRefused(): Response {
  return refuse(404, "auth_error", "Invalid user key");
}

const TOO_FREQUENT = "API requests too frequent";

/** The different bodies that vast.ai sends with a 429. */
export const RATE_LIMIT_FORMS: readonly ((gapSeconds: number) => Response)[] = [
  () => new Response(TOO_FREQUENT, { status: 429 }),
  (gapSeconds) =>
    Response.json({ detail: `${TOO_FREQUENT} endpoint threshold=${gapSeconds}` }, { status: 429 }),
  () => refuse(429, "rate_limit_exceeded", TOO_FREQUENT),
  (gapSeconds) =>
    Response.json(
      {
        error: "HTTPTooManyRequests",
        msg: TOO_FREQUENT,
        retry_after: Math.ceil(gapSeconds),
        limit: 5,
        remaining: 0,
      },
      { status: 429, headers: { "retry-after": String(Math.ceil(gapSeconds)) } },
    ),
  (gapSeconds) => new Response(`${TOO_FREQUENT}: endpoint threshold=${gapSeconds}`, { status: 429 }),
];

export function searchQuotaExceeded(retryAfterSeconds: number): Response {
  const msg = "Daily search row quota exhausted";
  return Response.json(
    { error: "search_quota_exceeded", msg, retry_after: retryAfterSeconds, limit: 20_000, remaining: 0 },
    { status: 429, headers: { "retry-after": String(retryAfterSeconds) } },
  );
}
