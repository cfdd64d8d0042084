import { fetchRequestHandler } from "@trpc/server/adapters/fetch";
import { TRPC_ERROR_CODES_BY_KEY } from "@trpc/server/rpc";
import type { Context } from "@/server/context";
import { Problem } from "@/server/core/errors";
import { authorize } from "./access";
import { identify } from "./auth/identify";
import { readBody } from "./body";
import { asProblem } from "./errors";
import { checkHost, checkSite } from "./origin";
import { PROCEDURES } from "./procedures";
import { matchPath } from "./rest";
import { appRouter } from "./root";
import { ROUTES } from "./routes";
import type { Access, ApiContext, Services } from "./types";

export type Handler = (request: Request) => Promise<Response>;

const TRPC_PATH = "/api/trpc";
export const MAX_BATCH_CALLS = 50;

interface Door {
  access: Access;
  handle(request: Request, api: ApiContext): Promise<Response>;
}

/** Every API request enters here. The token is checked first, then the Host and Origin headers. */
export function createApiHandler(services: Services): Handler {
  const { ctx } = services;

  return async (request) => {
    const { pathname } = new URL(request.url);
    try {
      const door = isTrpc(pathname) ? trpcDoor(pathname) : routeDoor(request.method, pathname, services);
      const caller = door.access === "open" ? null : await identify(services, request.headers);
      if (door.access !== "open") authorize(caller, door.access);
      checkHost(request.headers, services);
      checkSite(request, ctx.config);
      const isStillSignedIn = async (): Promise<boolean> =>
        (await identify(services, request.headers)) !== null;
      const response = await door.handle(request, { ...services, caller, isStillSignedIn });
      if (!response.headers.has("cache-control")) response.headers.set("cache-control", "no-store");
      return response;
    } catch (error) {
      return errorResponse(ctx, error, pathname);
    }
  };
}

/** A path that does not exist needs a token too, so that nothing can be learned without one. */
function routeDoor(method: string, path: string, { inngest }: Services): Door {
  // Inngest signs its calls, and its handler checks them.
  if (path === "/api/inngest") {
    return inngest
      ? { access: "open", handle: async (request) => inngest(await withBoundedBody(request)) }
      : refusal("open", new Problem(404, "not_found", "Inngest is not configured."));
  }
  const atPath = ROUTES.filter((route) => matchPath(route.path, path));
  const route = atPath.find((candidate) => candidate.method === (method === "HEAD" ? "GET" : method));
  if (route) return route;
  if (atPath.length === 0) {
    return refusal("token", new Problem(404, "not_found", "No such route. /api/openapi.json lists them."));
  }
  const methods = atPath.map((candidate) => candidate.method).join(" or ");
  return refusal("token", new Problem(405, "method_not_allowed", `This route takes ${methods}.`));
}

function refusal(access: Access, problem: Problem): Door {
  return { access, handle: () => Promise.reject(problem) };
}

/** Each procedure checks its own access. This check only keeps requests without a token from being parsed. */
function trpcDoor(path: string): Door {
  const names = path.slice(TRPC_PATH.length + 1).split(",");
  const isOpen = names.every((name) => PROCEDURES.find((each) => each.name === name)?.access === "open");
  return {
    access: isOpen ? "open" : "read",
    handle: async (request, api) =>
      fetchRequestHandler({
        endpoint: TRPC_PATH,
        req: await withBoundedBody(request),
        router: appRouter,
        maxBatchSize: MAX_BATCH_CALLS,
        createContext: () => api,
        onError: ({ error, path }) => logIfUnexpected(api.ctx, error, path),
      }),
  };
}

async function withBoundedBody(request: Request): Promise<Request> {
  if (!request.body) return request;
  const { url, method, headers, signal } = request;
  return new Request(url, { method, headers, signal, body: await readBody(request) });
}

function logIfUnexpected(ctx: Context, error: unknown, path: string | undefined): void {
  if (asProblem(error).code === "internal_error") ctx.log.error({ err: error, path }, "A request failed");
}

function isTrpc(path: string): boolean {
  return path.startsWith(`${TRPC_PATH}/`);
}

/** Replies with `{code, message}`. A tRPC client also gets the same error in tRPC's own format. */
export function errorResponse(ctx: Context, error: unknown, path = ""): Response {
  logIfUnexpected(ctx, error, path);
  const { status, code, message } = asProblem(error);
  const body = { code, message: ctx.secrets.redact(message) };
  const trpcError = {
    ...body,
    code: TRPC_ERROR_CODES_BY_KEY.BAD_REQUEST,
    data: { code, httpStatus: status },
  };
  return Response.json(isTrpc(path) ? { ...body, error: trpcError } : body, {
    status,
    headers: status === 401 ? { "www-authenticate": "Bearer" } : {},
  });
}
