import { inngestOptions } from "@/inngest/options";
import { attemptLimits } from "@/server/api/auth/attempts";
import { defaultOperatorToken, generateToken } from "@/server/api/auth/tokens";
import { createApiHandler, type Handler } from "@/server/api/handler";
import type { Services } from "@/server/api/types";
import type { Config } from "@/server/core/config";
import { sourcesInUse } from "@/server/demand/source";
import { startRunner } from "@/server/jobs/runner";
import { chooseFirstWorkload } from "@/server/setup/first-workload";
import { openStorage, type Setup } from "./core";
import { listenerForTunnels } from "./http/tunnelled-workers";
import { connectOutside, liveAddresses } from "./outside";
import { threadedSimulator } from "./simulator";

export interface Application {
  services: Services;
  handle: Handler;
  /** Starts the background jobs. For a one-off command they run without the agent and without Inngest. */
  startJobs(options?: { forCommand: boolean }): void;
}

/** Creates the database, the clients, the jobs and the API, and connects them to each other. */
export async function openApplication(
  setup: Setup,
  workerListener: Services["workerListener"],
): Promise<Application> {
  const { env, mode, plan, closers } = setup;
  const { PORT: _port, FLEETWARDEN_WORKER_PORT: _workerPort, FLEETWARDEN_TUNNELS: _tunnels, ...texts } = env;
  const inngestSettings = plan ? null : inngestOptions(texts, env.FLEETWARDEN_HOST);
  if (plan) await (await import("./rehearsal/open")).clearRehearsal(env);
  const { core, database, hub } = await openStorage(setup);
  if (mode !== "sandbox") await chooseFirstWorkload(core, sourcesInUse((name) => env[name])[0]);
  const sandbox = mode === "sandbox" ? await (await import("./sandbox")).openSandbox(setup, core) : null;
  const rehearsal = plan && (await (await import("./rehearsal/open")).openRehearsal(setup, plan, core));
  const simulated = sandbox ?? rehearsal;

  const config: Config = {
    ...core.config,
    runner: inngestSettings ? "inngest" : "embedded",
    sandboxUrl: sandbox?.controlUrl ?? null,
    ...(simulated && {
      vastUrl: simulated.addresses.vast.url,
      workerUrl: workerListener()?.address ?? null,
    }),
  };
  const ctx = await connectOutside(setup, { ...core, config }, simulated?.addresses ?? liveAddresses(env));
  const inngest =
    inngestSettings && (await import("@/inngest/driver")).createInngestDriver(ctx, inngestSettings);

  const services: Services = {
    ctx,
    database,
    simulator: threadedSimulator(),
    workerListener,
    onChange: hub.onChange,
    operatorToken: env.FLEETWARDEN_TOKEN ?? defaultOperatorToken(core.installation),
    commandToken: generateToken(),
    limits: attemptLimits(ctx.clock),
    allowedHosts: [
      env.FLEETWARDEN_HOST.toLowerCase(),
      URL.parse(env.INNGEST_SERVE_ORIGIN ?? "")?.hostname,
    ].flatMap((name) => name ?? []),
    inngest: inngest?.handler,
    onSignIn: sandbox?.visit,
  };
  return {
    services,
    handle: createApiHandler(services),
    startJobs(options) {
      const jobs = options?.forCommand ? { ctx: { ...ctx, llm: null } } : { ctx, remote: inngest?.remote };
      const runner = startRunner({ ...jobs, hub, database, listener: listenerForTunnels(services, closers) });
      closers.add(() => runner.stop());
      rehearsal?.startTermCheck(ctx);
    },
  };
}
