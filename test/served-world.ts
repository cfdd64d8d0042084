import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { systemClock } from "@/server/core/clock";
import { SCRIPTED_MODEL, scriptedModel } from "@/sim/sandbox/model/scripted-model";
import type { WorldOptions } from "@/sim/world/options";
import type { SshPortOf } from "@/sim/world/vast-api/listing";
import { World } from "@/sim/world/world";

const VAST_API_KEY = "the-vast-key-of-the-served-world";
const PULSE_MS = 250;

/** Nothing listens there, so SSH is refused at once. */
const CLOSED_PORT = 9;

export interface ServedWorld {
  world: World;
  /** Points a product in live mode at this world. */
  env: Record<string, string>;
  /** Added to `env`, it turns the agent on with the scripted model. */
  modelEnv: Record<string, string>;
  close(): Promise<void>;
}

/** The simulated world in real time on a loopback port. Unlike the sandbox, it gets work only when a test adds some. */
export async function serveWorld(
  options: Partial<WorldOptions> = {},
  sshPortOf: SshPortOf = () => CLOSED_PORT,
): Promise<ServedWorld> {
  const world = new World({
    seed: 1,
    clock: systemClock,
    vastApiKey: VAST_API_KEY,
    sshPortOf,
    options,
  });

  function route(request: Request): Promise<Response> {
    const { pathname } = new URL(request.url);
    if (pathname === "/demand") return world.handleDemand();
    return pathname.startsWith("/model/") ? scriptedModel(request) : world.handleVast(request);
  }

  const server = createServer(getRequestListener(route, { overrideGlobalObjects: false }));
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const pulsing = (async () => {
    while (server.listening) {
      await world.letWorkersSpeak(fetch);
      await systemClock.sleep(PULSE_MS);
    }
  })();

  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    world,
    env: { VAST_API_KEY, VAST_URL: origin, DEMAND_URL: `${origin}/demand` },
    modelEnv: {
      OPENAI_BASE_URL: `${origin}/model/v1`,
      OPENAI_API_KEY: "the-model-key",
      OPENAI_MODEL: SCRIPTED_MODEL,
    },
    async close() {
      server.close().closeAllConnections();
      await pulsing;
    },
  };
}
