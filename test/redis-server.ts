import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { freePort } from "./postgres-server";

export interface RedisServer {
  port: number;
  /** The address for a user with every right and no password. */
  url: string;
  /** The address for a user that may only read. */
  readOnlyUrl: string;
  admin: Redis;
  close(): Promise<void>;
}

/** Starts a throwaway Redis on a loopback port. `args` are more of its options. */
export async function startRedis({
  program = "redis-server",
  args = [] as string[],
  port = 0,
} = {}): Promise<RedisServer> {
  port ||= await freePort();
  const folder = mkdtempSync(join(tmpdir(), "fleetwarden-redis-"));
  const reader = ["--user", "reader", "on", ">read-only-password", "~*", "+@read", "+select"];
  const options = ["--bind", "127.0.0.1", "--port", String(port), "--save", "", ...reader, ...args];
  const child = spawn(program, options, { cwd: folder });
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  await new Promise((resolve, reject) => {
    let log = "";
    child.stdout.on("data", (text) => {
      log += text;
      if (log.includes("Ready to accept connections")) resolve(null);
    });
    child.on("error", reject).on("exit", () => reject(new Error(`Redis did not start:\n${log}`)));
  });
  const admin = new Redis(port, "127.0.0.1", { lazyConnect: true });
  return {
    port,
    url: `redis://127.0.0.1:${port}`,
    readOnlyUrl: `redis://reader:read-only-password@127.0.0.1:${port}`,
    admin,
    async close() {
      admin.disconnect();
      process.off("exit", kill);
      if (kill()) await once(child, "exit");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
