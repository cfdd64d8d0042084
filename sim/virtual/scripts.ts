import { SECOND_MS } from "@/server/core/clock";
import { keyRefused, RATE_LIMIT_FORMS, searchQuotaExceeded } from "@/sim/world/vast-api/replies";
import { connectionRefused, type Script } from "./network";

const TIMEOUT_MS = 30 * SECOND_MS;

/** Ways for a call to go wrong. None of them lets the server see the request, unless it is wrapped in `commitThen`. */
export const scripts = {
  /** An object is sent as JSON, and text as it is. */
  reply:
    (status: number, body: object | string = ""): Script =>
    async () =>
      typeof body === "string" ? new Response(body, { status }) : Response.json(body, { status }),

  /** The server carries the request out, and the caller gets `script`'s answer instead. */
  commitThen:
    (script: Script): Script =>
    async (exchange) => {
      await exchange.forward();
      return script(exchange);
    },

  /** The server's real answer, with its JSON changed. */
  edit:
    <Body>(change: (body: Body) => object): Script =>
    async ({ forward }) => {
      const response = await forward();
      return Response.json(change((await response.json()) as Body), { status: response.status });
    },

  timeOut: (async ({ clock }) => {
    await clock.sleep(TIMEOUT_MS);
    throw new DOMException("The operation was aborted due to timeout", "TimeoutError");
  }) satisfies Script,

  refuseConnection: (async () => {
    throw connectionRefused();
  }) satisfies Script,

  badGateway: (async () =>
    new Response("<html><head><title>502 Bad Gateway</title></head></html>", {
      status: 502,
    })) satisfies Script,

  keyRefused: (async () => keyRefused()) satisfies Script,

  /** Answers with a 429. `form` picks one of the bodies that vast.ai uses for it. */
  rateLimited:
    (form = 0): Script =>
    async () =>
      RATE_LIMIT_FORMS[form % RATE_LIMIT_FORMS.length]?.(3) as Response,

  searchQuotaExceeded:
    (retryAfterSeconds: number): Script =>
    async () =>
      searchQuotaExceeded(retryAfterSeconds),
};
