import { attemptLimits } from "@/server/api/auth/attempts";
import { createApiHandler } from "@/server/api/handler";
import { appRouter } from "@/server/api/root";
import type { Services } from "@/server/api/types";
import type { Context } from "@/server/context";

export const OPERATOR_TOKEN = "the-long-operator-token-of-the-tests";

/** The API without a port, called as the operator. A header given as null is left out. */
export function testApi(ctx: Context, overrides: Partial<Services> = {}) {
  // A test of a route that needs more, such as the database's own session, passes it in.
  const services = {
    ctx,
    onChange: () => () => {},
    operatorToken: OPERATOR_TOKEN,
    commandToken: "the-command-token-of-the-tests",
    limits: attemptLimits(ctx.clock),
    allowedHosts: [],
    workerListener: () => null,
    ...overrides,
  } as Services;
  const handle = createApiHandler(services);

  function rest(method: string, path: string, body?: unknown, headers: Record<string, string | null> = {}) {
    const all = {
      host: "localhost:3000",
      authorization: `Bearer ${OPERATOR_TOKEN}`,
      "content-type": body === undefined ? null : "application/json",
      ...headers,
    };
    return handle(
      new Request(`http://localhost:3000${path}`, {
        method,
        headers: Object.entries(all).filter((entry): entry is [string, string] => entry[1] !== null),
        body: body === undefined || typeof body === "string" ? body : JSON.stringify(body),
      }),
    );
  }

  const trpc = appRouter.createCaller({
    ...services,
    caller: { actor: "operator", role: "operator" },
    isStillSignedIn: async () => true,
  });
  return { trpc, rest, handle, services };
}
