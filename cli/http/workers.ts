import { createServer, type RequestListener } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { errorResponse } from "@/server/api/handler";
import { handleWorkerRequest } from "@/server/api/worker/routes";
import type { Context } from "@/server/context";
import { describeError } from "@/server/core/errors";
import type { Setup } from "../core";
import { closeServer, listen, localOrigin } from "./listen";

const RETRY_MS = 2_000;

export interface WorkerListener {
  state(): { address: string; error: string | null };
  /** Starts to answer. Until then workers are told to try again. */
  serve(ctx: Context): void;
  close(): Promise<void>;
}

/**
 * A port in use is only a warning, and is retried, since vast-manager holds it during a takeover. The sandbox
 * takes a free port instead.
 */
export async function openWorkerListener({ env, mode, log, closers }: Setup): Promise<WorkerListener> {
  const host = env.FLEETWARDEN_WORKER_HOST;
  let port = env.FLEETWARDEN_WORKER_PORT;
  let error: string | null = null;
  let retry: NodeJS.Timeout | undefined;
  let answer: RequestListener = (_request, response) => response.writeHead(503, { "retry-after": "1" }).end();
  const server = createServer((request, response) => answer(request, response));

  async function bind(): Promise<void> {
    try {
      const variables = { hostVariable: "FLEETWARDEN_WORKER_HOST", portVariable: "FLEETWARDEN_WORKER_PORT" };
      port = await listen(server, { host, port, ...variables });
      if (error) log.info({ address: localOrigin(host, port) }, "The worker listener is up");
      error = null;
    } catch (failure) {
      if (!error) log.warn(`The worker listener cannot have its port. ${describeError(failure)}`);
      error = describeError(failure);
      if (mode === "sandbox" && port !== 0) {
        port = 0;
        return bind();
      }
      retry = setTimeout(bind, RETRY_MS);
    }
  }

  function close(): Promise<void> {
    clearTimeout(retry);
    return closeServer(server);
  }

  await bind();
  closers.add(close);
  return {
    state: () => ({ address: localOrigin(host, port), error }),
    serve(ctx) {
      answer = getRequestListener(
        (request, { incoming }) => handleWorkerRequest(ctx, request, incoming.socket.remoteAddress),
        { overrideGlobalObjects: false, errorHandler: (failure) => errorResponse(ctx, failure) },
      );
    },
    close,
  };
}
