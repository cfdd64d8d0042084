import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { freePort } from "./postgres-server";

/** A throwaway RabbitMQ with its management plugin. It and its own port mapper listen on loopback only. */
export async function startRabbit(
  program = "/usr/lib/rabbitmq/bin/rabbitmq-server",
  path = process.env.PATH,
) {
  const folder = mkdtempSync(join(tmpdir(), "fleetwarden-rabbitmq-"));
  const [amqpPort, httpPort, epmdPort, nodePort] = await Promise.all([1, 2, 3, 4].map(freePort));
  const file = (name: string, ...lines: string[]) => {
    writeFileSync(join(folder, name), `${lines.join("\n")}\n`);
    return join(folder, name);
  };
  const env = {
    PATH: path,
    HOME: folder,
    LANG: "C.UTF-8",
    ERL_EPMD_ADDRESS: "127.0.0.1",
    ERL_EPMD_PORT: String(epmdPort),
    // These flags also apply to the short-lived nodes that the server runs while it starts.
    ERL_FLAGS: "+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}",
    RABBITMQ_NODENAME: "rabbit@localhost",
    RABBITMQ_DIST_PORT: String(nodePort),
    RABBITMQ_MNESIA_BASE: join(folder, "data"),
    RABBITMQ_LOG_BASE: folder,
    RABBITMQ_CONF_ENV_FILE: join(folder, "none"),
    RABBITMQ_ENABLED_PLUGINS_FILE: file("plugins", "[rabbitmq_management]."),
    RABBITMQ_CONFIG_FILE: file(
      "rabbitmq.conf",
      `listeners.tcp.1 = 127.0.0.1:${amqpPort}`,
      "management.tcp.ip = 127.0.0.1",
      `management.tcp.port = ${httpPort}`,
      "collect_statistics_interval = 500",
    ),
  };
  const options = {
    env: env as unknown as NodeJS.ProcessEnv,
    cwd: folder,
    detached: true,
    stdio: "ignore",
  } as const;
  const children = [spawn("epmd", [], options), spawn(program, [], options)];
  const running = () => children.filter((child) => child.exitCode === null && child.signalCode === null);
  const kill = () => running().map((child) => child.pid && process.kill(-child.pid, "SIGKILL"));
  process.on("exit", kill);

  const server = {
    amqpPort,
    httpPort,
    /** Calls the management API as its administrator. */
    async admin(method: string, route: string, body?: object) {
      const headers = { authorization: `Basic ${btoa("guest:guest")}`, "content-type": "application/json" };
      const url = `http://127.0.0.1:${httpPort}/api/${route}`;
      const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) });
      const text = await response.text();
      if (!response.ok) throw new Error(`${method} ${route} answered ${response.status}: ${text}`);
    },
    async close() {
      const exits = running().map((child) => once(child, "exit"));
      kill();
      await Promise.all(exits);
      process.off("exit", kill);
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  for (let attempt = 1; ; attempt++) {
    try {
      await server.admin("GET", `health/checks/port-listener/${amqpPort}`);
      return server;
    } catch (cause) {
      if (running().length === children.length && attempt < 600) await delay(250);
      else throw await server.close().then(() => new Error("RabbitMQ did not start", { cause }));
    }
  }
}
