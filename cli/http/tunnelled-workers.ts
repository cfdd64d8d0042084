import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { errorResponse } from "@/server/api/handler";
import type { Services } from "@/server/api/types";
import { handleWorkerRequest } from "@/server/api/worker/routes";
import type { ListenerPorts } from "@/server/jobs/links/targets";
import { onLoopback } from "@/server/ssh/local-server";
import type { Closers } from "../closers";
import { closeServer } from "./listen";

/**
 * Serves the worker protocol to tunnels, on a loopback port that opens at the first call. The caller's
 * address is withheld from the routes: it is always our own, so it would let in calls without a token.
 */
export function listenerForTunnels(
  { ctx, workerListener }: Pick<Services, "ctx" | "workerListener">,
  closers: Closers,
): ListenerPorts {
  const server = createServer(
    getRequestListener((request) => handleWorkerRequest(ctx, request, undefined), {
      overrideGlobalObjects: false,
      errorHandler: (failure) => errorResponse(ctx, failure),
    }),
  );
  closers.add(() => closeServer(server));
  return {
    usual() {
      const state = workerListener();
      return state && !state.error ? Number(new URL(state.address).port || 80) : null;
    },
    tokenOnly: onLoopback(server),
  };
}
