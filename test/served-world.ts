import { systemClock } from "@/server/core/clock";
import { SCRIPTED_MODEL, scriptedModel } from "@/sim/sandbox/model/scripted-model";
import { serveOnLoopback } from "@/sim/serve";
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

  const server = await serveOnLoopback(route);
  let isOpen = true;
  const pulsing = (async () => {
    while (isOpen) {
      await world.letWorkersSpeak(fetch);
      await systemClock.sleep(PULSE_MS);
    }
  })();

  const { origin } = server;
  return {
    world,
    env: { VAST_API_KEY, VAST_URL: origin, DEMAND_URL: `${origin}/demand` },
    modelEnv: {
      OPENAI_BASE_URL: `${origin}/model/v1`,
      OPENAI_API_KEY: "the-model-key",
      OPENAI_MODEL: SCRIPTED_MODEL,
    },
    async close() {
      isOpen = false;
      server.close();
      await pulsing;
    },
  };
}
