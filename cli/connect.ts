import { createTRPCClient, httpLink, type TRPCClient } from "@trpc/client";
import type { AppRouter } from "@/server/api/root";
import { hasRunningServer } from "@/server/db/database";
import { Closers } from "./closers";
import type { Setup, Storage } from "./core";
import { readEnvironment } from "./environment/read";
import type { Environment } from "./environment/variables";
import { createLogger } from "./logger";
import { chooseMode, requireData } from "./mode";
import type { ModeOptions } from "./options";
import { findRehearsal, findRunningServer } from "./running-server";
import { secrets } from "./secrets";

export interface Api {
  trpc: TRPCClient<AppRouter>;
  /** Calls a path such as `/api/backup`, as the operator. */
  fetch(path: string, init?: RequestInit): Promise<Response>;
  /** Null when no server is running, and the API runs in this process. */
  serverUrl: string | null;
  /** True if a server manages the fleet: the one at `serverUrl`, or a replica on another computer. */
  isServed: boolean;
  /**
   * If no server is running, manages the fleet from this process, without the agent, until the command ends.
   */
  runJobs(): Promise<void>;
}

/** Gives a command the API: the running server's, or else the same code in this process, with no jobs. */
export async function withApi<T>(
  options: ModeOptions & { needsData?: boolean },
  body: (api: Api) => Promise<T>,
): Promise<T> {
  const env = readEnvironment(secrets);
  const usual = options.rehearse ? null : await findRunningServer(env, options);
  const server = usual ?? (await findRehearsal(env, options));
  if (server) {
    const served = { serverUrl: server.url, isServed: true, runJobs: async () => {} };
    return body({ ...client(server.url, server.token, fetch), ...served });
  }

  return withSetup(env, options, async (setup) => {
    if (options.needsData) await requireData(env, setup.mode);
    const { openApplication } = await import("./application");
    const { services, handle, startJobs } = await openApplication(setup, () => null);
    const isServed = await hasRunningServer(services.database);
    async function runJobs(): Promise<void> {
      if (isServed) return;
      const { openWorkerListener } = await import("./http/workers");
      (await openWorkerListener(setup)).serve(services.ctx);
      startJobs({ forCommand: true });
    }
    const send = (request: Request): Promise<Response> => {
      request.headers.set("host", "localhost");
      return handle(request);
    };
    const inProcess = client("http://localhost", services.commandToken, send);
    return body({ ...inProcess, serverUrl: null, isServed, runJobs });
  });
}

/** Gives a command direct access to the database. It is refused while a server is running. */
export async function withDatabase<T>(
  options: ModeOptions,
  body: (storage: Storage, setup: Setup) => Promise<T>,
): Promise<T> {
  const env = readEnvironment(secrets);
  const server = await findRunningServer(env, options);
  if (server) {
    throw new Error(`Fleetwarden is running at ${server.url} (process ${server.pid}). Stop it first.`);
  }
  const { openStorage } = await import("./core");
  return withSetup(env, options, async (setup) => body(await openStorage(setup), setup));
}

async function withSetup<T>(
  env: Environment,
  options: ModeOptions,
  body: (setup: Setup) => Promise<T>,
): Promise<T> {
  // A command prints its own report, so the usual progress lines are not logged.
  const level = env.FLEETWARDEN_LOG_LEVEL === "info" ? "warn" : env.FLEETWARDEN_LOG_LEVEL;
  const closers = new Closers();
  const finished = new AbortController();
  const mode = await chooseMode(env, options);
  try {
    return await body({ env, mode, log: createLogger(level, secrets), closers, shutdown: finished.signal });
  } finally {
    finished.abort();
    await closers.closeAll();
  }
}

function client(
  origin: string,
  token: string,
  send: (request: Request) => Promise<Response>,
): Pick<Api, "trpc" | "fetch"> {
  const call = (path: string, init?: RequestInit): Promise<Response> => {
    const request = new Request(new URL(path, origin), init);
    request.headers.set("authorization", `Bearer ${token}`);
    return send(request);
  };
  const link = httpLink({ url: "/api/trpc", fetch: (path, init) => call(String(path), init as RequestInit) });
  return { trpc: createTRPCClient<AppRouter>({ links: [link] }), fetch: call };
}
