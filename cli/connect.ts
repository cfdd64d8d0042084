import { createTRPCClient, httpLink, type TRPCClient } from "@trpc/client";
import { TOKEN_PREFIX } from "@/server/api/auth/tokens";
import type { AppRouter } from "@/server/api/root";
import { hasRunningServer } from "@/server/db/database";
import { hasBeenManaged } from "@/server/db/installation";
import { Closers } from "./closers";
import type { Setup, Storage } from "./core";
import { readEnvironment } from "./environment/read";
import type { Environment } from "./environment/variables";
import { createLogger } from "./logger";
import { chooseMode, requireData } from "./mode";
import type { ModeOptions } from "./options";
import { checkRemote, sendToServer } from "./remote";
import { findRunningServer, findServer, type RunningServer } from "./running-server";
import { secrets } from "./secrets";
import { takeTurns } from "./take-turns";

export interface Api {
  trpc: TRPCClient<AppRouter>;
  /** Calls a path such as `/api/backup`, as the operator. */
  fetch(path: string, init?: RequestInit): Promise<Response>;
  /** Null when no server is running, and the API runs in this process. */
  serverUrl: string | null;
  /** True if a server manages the fleet: the one at `serverUrl`, or a replica on another computer. */
  isServed: boolean;
  /** False if no server has ever managed a fleet with this data. */
  hasRun: boolean;
  /** The installation's private key. Throws on any machine but the server's. */
  sshKey(): Promise<string>;
  /**
   * If no server is running, manages the fleet from this process, without the agent, until the command ends.
   */
  runJobs(): Promise<void>;
}

type Access = Pick<RunningServer, "url" | "token" | "sshKey">;
type ApiOptions = ModeOptions & { needsData?: boolean };

/**
 * Gives a command the API: that of the server at `FLEETWARDEN_URL`, or of the one that runs here, or else the same
 * code in this process, with no jobs.
 */
export function withApi<T>(options: ApiOptions, body: (api: Api) => Promise<T>): Promise<T> {
  const env = readEnvironment(secrets);
  const attempt = async (): Promise<T> => {
    const access = await findAccess(env, options);
    return access ? body(servedApi(access)) : withOwnApi(env, options, body);
  };
  return takeTurns(attempt, { onWait: console.error });
}

/** The API of a running server, for a command that may last. It never holds the database, so a server can start. */
export async function serverApi(options: ModeOptions): Promise<Api> {
  return servedApi(await requireServer(readEnvironment(secrets), options));
}

/** A running server's address and token, to pass on. Whatever `FLEETWARDEN_TOKEN` holds is used, even a wrong token. */
export async function serverAccess(options: ModeOptions): Promise<Pick<Access, "url" | "token">> {
  const env = readEnvironment(secrets);
  const { url, token } = await requireServer(env, options);
  return { url, token: env.FLEETWARDEN_TOKEN ?? token };
}

async function requireServer(env: Environment, options: ModeOptions): Promise<Access> {
  const access = await takeTurns(() => findAccess(env, options), { onWait: console.error });
  if (access) return access;
  throw new Error("Fleetwarden is not running here. Start it, or set FLEETWARDEN_URL and FLEETWARDEN_TOKEN.");
}

async function findAccess(env: Environment, options: ModeOptions): Promise<Access | null> {
  const { FLEETWARDEN_URL: url, FLEETWARDEN_TOKEN: token } = env;
  if (url) {
    if (!token)
      throw new Error("FLEETWARDEN_URL is set, so FLEETWARDEN_TOKEN must be a token of that server.");
    await checkRemote(url, options);
    const here = await findRunningServer(env, options);
    return { url, token, sshKey: here?.url === url ? here.sshKey : undefined };
  }
  const server = await findServer(env, options);
  // A token from the Tokens page keeps its own name and role, although this machine's commands need none.
  return server && token?.startsWith(TOKEN_PREFIX) ? { ...server, token } : server;
}

function servedApi({ url, token, sshKey }: Access): Api {
  return {
    ...client(url, token, sendToServer),
    serverUrl: url,
    isServed: true,
    hasRun: true,
    runJobs: async () => {},
    async sshKey() {
      if (sshKey) return sshKey;
      throw new Error(
        "The installation's key stays on the server's machine. Run this there, without FLEETWARDEN_URL.",
      );
    },
  };
}

function withOwnApi<T>(env: Environment, options: ApiOptions, body: (api: Api) => Promise<T>): Promise<T> {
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
    const { loadPrivateKey } = await import("@/server/ssh/load-key");
    const sshKey = (): Promise<string> => loadPrivateKey(services.ctx, env.FLEETWARDEN_SSH_KEY ?? null);
    const hasRun = await hasBeenManaged(services.ctx);
    return body({ ...inProcess, serverUrl: null, isServed, hasRun, runJobs, sshKey });
  });
}

/** Gives a command direct access to the database. It is refused while a server is running. */
export async function withDatabase<T>(
  options: ModeOptions,
  body: (storage: Storage, setup: Setup) => Promise<T>,
): Promise<T> {
  const env = readEnvironment(secrets);
  if (env.FLEETWARDEN_URL)
    throw new Error("This works on this machine's database alone. Unset FLEETWARDEN_URL.");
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
