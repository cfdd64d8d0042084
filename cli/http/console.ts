import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import {
  createServer,
  type IncomingMessage,
  type RequestListener,
  type Server,
  type ServerResponse,
} from "node:http";
import { join } from "node:path";
import { PEER_HEADER } from "@/server/api/auth/attempts";
import { errorResponse } from "@/server/api/handler";
import { contentSecurityPolicy, guardPage, SECURITY_HEADERS } from "@/server/api/pages";
import { provideApi } from "@/server/api/runtime";
import type { Services } from "@/server/api/types";
import { Problem } from "@/server/core/errors";
import { PACKAGE_ROOT } from "@/server/core/package";
import type { Application } from "../application";
import type { Setup } from "../core";
import { closeServer, listen } from "./listen";

type NextHandler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export interface ConsoleServer {
  port: number;
  /** Starts answering requests, including those that have waited since the port was opened. */
  serve(application: Application): Promise<void>;
  close(): Promise<void>;
}

/** Takes the port at once, so that a clash is reported before the database is opened. */
export async function openConsole({ env, closers }: Setup, isHotReloading: boolean): Promise<ConsoleServer> {
  if (!isHotReloading && !existsSync(join(PACKAGE_ROOT, ".next/BUILD_ID"))) {
    throw new Error(
      "The console is not built. In a checkout, run `npm start`; otherwise install Fleetwarden again.",
    );
  }
  let becomeReady: (listener: RequestListener) => void;
  const ready = new Promise<RequestListener>((resolve) => {
    becomeReady = resolve;
  });
  const server = createServer(async (request, response) => (await ready)(request, response));
  const close = (): Promise<void> => closeServer(server);
  const port = await listen(server, {
    host: env.FLEETWARDEN_HOST,
    port: env.PORT,
    hostVariable: "FLEETWARDEN_HOST",
    portVariable: "PORT",
  });
  closers.add(close);

  return {
    port,
    close,
    async serve({ services, handle }) {
      provideApi(handle);
      const handleInNext = await prepareNext(server, port, isHotReloading);
      becomeReady(guarded(services, handleInNext, isHotReloading));
    },
  };
}

async function prepareNext(server: Server, port: number, dev: boolean): Promise<NextHandler> {
  const { default: next } = await import("next");
  // Next intercepts every request with an `Upgrade` header on the server that it is given, bypassing our
  // checks, and answers only hot reload's. Java's HTTP client and `curl --http2` send that header, so outside
  // development Next gets an unused server.
  const httpServer = dev ? server : createServer();
  const app = next({ dev, dir: PACKAGE_ROOT, port, httpServer });
  await app.prepare();
  return app.getRequestHandler();
}

function guarded(services: Services, handleInNext: NextHandler, isHotReloading: boolean): RequestListener {
  return async (request, response) => {
    const nonce = randomBytes(16).toString("base64");
    const policy = { "content-security-policy": contentSecurityPolicy(nonce, isHotReloading) };
    // Next finds the nonce for its scripts in the request's copy of the policy.
    Object.assign(request.headers, policy, {
      "x-nonce": nonce,
      [PEER_HEADER]: request.socket.remoteAddress ?? "",
    });
    for (const [name, value] of Object.entries({ ...SECURITY_HEADERS, ...policy }))
      response.setHeader(name, value);
    try {
      const refusal = await guardPage(services, urlOf(request), headersOf(request));
      await (refusal ? send(refusal, response) : handleInNext(request, response));
    } catch (error) {
      const failure = errorResponse(services.ctx, error);
      if (response.headersSent) response.destroy();
      else await send(failure, response);
    }
  };
}

/** Refuses a path that normalising would change, so that our sign-in check and Next see the same path. */
function urlOf({ url: target = "" }: IncomingMessage): URL {
  const url = URL.parse(`http://localhost${target}`);
  if (url && url.pathname === target.split("?", 1)[0]) return url;
  throw new Problem(400, "invalid_path", "The request's path is malformed.");
}

function headersOf(request: IncomingMessage): Headers {
  return new Headers(
    Object.entries(request.headers).map(([name, value]): [string, string] => [name, String(value)]),
  );
}

async function send(reply: Response, response: ServerResponse): Promise<void> {
  response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
}
