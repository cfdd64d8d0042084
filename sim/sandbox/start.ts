import { randomBytes } from "node:crypto";
import type { Logger } from "pino";
import { systemClock } from "@/server/core/clock";
import type { Settings } from "@/server/settings/schema";
import { serveOnLoopback } from "@/sim/serve";
import { handleControl } from "./control";
import { LiveWorld } from "./live-world";
import { SCRIPTED_MODEL, scriptedModel } from "./model/scripted-model";
import { SANDBOX_SETTINGS } from "./settings";

export interface Sandbox {
  vastUrl: string;
  vastApiKey: string;
  demandUrl: string;
  controlUrl: string;
  model: { baseUrl: string; apiKey: string; model: string };
  /** The settings to apply to a new database. */
  settings: Partial<Settings>;
  close(): Promise<void>;
}

export interface SandboxOptions {
  /** Where the world is kept between runs. */
  dataDir: string;
  log?: Pick<Logger, "warn">;
}

/** Serves the simulated world on a free loopback port, in real time. */
export async function startSandbox({ dataDir, log }: SandboxOptions): Promise<Sandbox> {
  const vastApiKey = randomBytes(24).toString("hex");
  // The path is random, because any page open in the operator's browser can post to a loopback port.
  const controlPath = `/control-${randomBytes(12).toString("hex")}`;
  const live = new LiveWorld({ dataDir, vastApiKey, clock: systemClock, log });

  async function route(request: Request): Promise<Response> {
    const { pathname } = new URL(request.url);
    if (pathname === "/demand") return live.world.handleDemand();
    if (pathname.startsWith("/model/")) return scriptedModel(request);
    const response = pathname.startsWith(controlPath)
      ? await handleControl(live.world, live.waves, request, pathname.slice(controlPath.length))
      : await live.world.handleVast(request);
    // Save before replying, so that a rental still exists if the process is killed just after the reply.
    if (request.method !== "GET") live.save();
    return response;
  }

  const server = await serveOnLoopback(route);
  const { origin } = server;
  return {
    vastUrl: origin,
    vastApiKey,
    demandUrl: `${origin}/demand`,
    controlUrl: `${origin}${controlPath}`,
    model: { baseUrl: `${origin}/model/v1`, apiKey: "sandbox-model-key", model: SCRIPTED_MODEL },
    settings: SANDBOX_SETTINGS,
    async close() {
      server.close();
      await live.stop();
    },
  };
}
