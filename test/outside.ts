import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { systemClock } from "@/server/core/clock";
import { LiveWorld } from "@/sim/sandbox/live-world";
import { SCRIPTED_MODEL, scriptedModel } from "@/sim/sandbox/model/scripted-model";
import { type Handler, Network, ORIGINS } from "@/sim/virtual/network";

const VAST_API_KEY = "the-vast-key-of-the-tests";

/**
 * The sandbox's world in real time, in the test's own process: it outlives a product that is killed, and any of
 * its replies can be scripted through `network`.
 */
export async function startOutside() {
  const dataDir = mkdtempSync(join(tmpdir(), "fleetwarden-world-"));
  const live = new LiveWorld({ dataDir, vastApiKey: VAST_API_KEY, clock: systemClock, log: undefined });
  const network = new Network(systemClock);
  network.mount(ORIGINS.vast, live.world.handleVast);
  network.mount(ORIGINS.demand, live.world.handleDemand);
  network.mount(ORIGINS.model, scriptedModel);

  const server = await serveOnLoopback(async (request) => {
    const { pathname, search } = new URL(request.url);
    const service = pathname === "/demand" ? "demand" : pathname.startsWith("/v1/") ? "model" : "vast";
    const { method, headers } = request;
    return network.fetch(ORIGINS[service] + pathname + search, {
      method,
      headers,
      body: await request.text(),
    });
  });
  return {
    world: live.world,
    network,
    /** The variables that run a product in live mode against these services. */
    env: {
      VAST_API_KEY,
      VAST_URL: server.url,
      DEMAND_URL: `${server.url}/demand`,
      OPENAI_BASE_URL: `${server.url}/v1`,
      OPENAI_MODEL: SCRIPTED_MODEL,
    },
    async close() {
      server.close();
      await live.stop();
      rmSync(dataDir, { recursive: true });
    },
  };
}

export async function serveOnLoopback(handler: Handler) {
  const server = createServer(getRequestListener(handler, { overrideGlobalObjects: false }));
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
