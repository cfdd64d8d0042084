import { unescape as percentDecoded } from "node:querystring";
import { Redis as Client } from "ioredis";
import { describeError } from "@/server/core/errors";
import type { QueueKind } from "./types";

const TIMEOUT_MS = 10_000;

export const REDIS_ADDRESS: QueueKind["address"] = {
  schemes: ["redis:", "rediss:"],
  example: "redis://USER:PASSWORD@HOST:6379/0",
};

/** Plain commands only: the queues' own libraries write keys and run scripts even to count. */
export interface Redis {
  call<Reply>(command: string, ...args: (string | number)[]): Promise<Reply>;
  close(): void;
}

/** Connects on first use and again after any break. In a cluster it follows each key to its node. */
export function connectToRedis(address: string): Redis {
  const url = new URL(address);
  const database = url.pathname.replaceAll("/", "") || url.searchParams.get("db") || "0";
  if (!/^\d+$/.test(database))
    throw new Error("the path of QUEUE_URL must be a database's number, such as /0");
  const firstNode = `${url.hostname}:${url.port || 6379}`;
  const nodes = new Map<string, { client: Client; ready: Promise<void> }>();

  async function clientAt(node: string): Promise<Client> {
    let entry = nodes.get(node);
    if (!entry) {
      const client = createClient(url, node).once("end", () => nodes.delete(node));
      entry = { client, ready: signIn(client, url, Number(database)) };
      nodes.set(node, entry);
    }
    await entry.ready;
    return entry.client;
  }

  return {
    async call<Reply>(command: string, ...args: (string | number)[]) {
      const send = async (node: string): Promise<unknown> => (await clientAt(node)).call(command, args);
      const follow = (error: unknown): Promise<unknown> => {
        const node = /^MOVED \d+ (\S+)$/.exec(describeError(error))?.[1];
        return node ? send(node) : Promise.reject(error);
      };
      return (await send(firstNode).catch(follow).catch(explain)) as Reply;
    },
    close() {
      for (const { client } of nodes.values()) client.disconnect();
    },
  };
}

function createClient(url: URL, node: string): Client {
  const colon = node.lastIndexOf(":");
  const host = node.slice(0, colon).replace(/^\[|\]$/g, "");
  // Celery's and redis-py's way to accept a certificate that the server signed itself.
  const rejectUnauthorized = !/^(cert_)?none$/i.test(url.searchParams.get("ssl_cert_reqs") ?? "");
  const servername = /^[\d.]+$|:/.test(host) ? undefined : host;
  return new Client({
    host,
    port: Number(node.slice(colon + 1)),
    tls: url.protocol === "rediss:" ? { servername, rejectUnauthorized } : undefined,
    lazyConnect: true,
    // Both options would send commands that a read-only user may not run.
    enableReadyCheck: false,
    disableClientInfo: true,
    // The next tick is the retry.
    retryStrategy: null,
    connectTimeout: TIMEOUT_MS,
    socketTimeout: TIMEOUT_MS,
    commandTimeout: 2 * TIMEOUT_MS,
    disconnectTimeout: 0,
  });
}

/** ioredis would do this itself, but it goes on in database 0 when SELECT is refused, and there finds no jobs. */
async function signIn(client: Client, url: URL, database: number): Promise<void> {
  let cause: unknown;
  client.on("error", (error) => {
    cause = error;
  });
  const [user, password] = [percentDecoded(url.username), percentDecoded(url.password)];
  try {
    await client.connect();
    if (password)
      await client
        .call("AUTH", user && user !== "default" ? [user, password] : [password])
        .catch(allowOpenServer);
    else if (user && user !== "default") await client.call("AUTH", [user, ""]);
    if (database !== 0) await client.select(database);
  } catch (error) {
    client.disconnect();
    throw cause ?? error;
  }
}

function allowOpenServer(error: unknown): void {
  if (!/without any password configured|no password is set/.test(describeError(error))) throw error;
}

const EXPLANATIONS: [RegExp, string][] = [
  [/^WRONGPASS|invalid password/, "Redis refused the user name or password in QUEUE_URL"],
  [/^NOAUTH/, "Redis asks for a password, and QUEUE_URL has none"],
  [/^NOPERM/, "the Redis user needs `+@read +select`, and access to the queue's keys"],
  [/DB index is out of range/, "Redis has no database with the number in QUEUE_URL"],
  [/^Connection is closed|ECONNRESET/, "Redis closed the connection (if it expects TLS, use rediss://)"],
  [/certificate/, "Redis's certificate is not trusted (NODE_EXTRA_CA_CERTS can name its authority)"],
];

function explain(cause: unknown): never {
  const explanation = EXPLANATIONS.find(([pattern]) => pattern.test(describeError(cause)))?.[1];
  throw explanation ? new Error(explanation, { cause }) : cause;
}
