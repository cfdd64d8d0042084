// npm run bench -- tunnel [speed|fleet] [SIZE]: the built product's tunnels, all on the loopback. `speed` sends SIZE
// MB through real OpenSSH beside `ssh -R`, and times the return after a drop. `fleet` has SIZE simulated machines.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import ssh2 from "ssh2";
import { generatePrivateKey, publicKeyOf } from "@/server/ssh/keys";
import { freePort } from "@/test/postgres-server";
import { Product } from "@/test/product";
import { serveWorld } from "@/test/served-world";
import { startSshd } from "@/test/sshd";
import { seedFleet } from "./support/fleet";

const TARGETS = { shareOfOpenSsh: 0.5, returnSeconds: 10, tickMs: 1_000, pageMs: 200 };
const WORLD = { startupMinutes: 0.01, speaksWorkerProtocol: false, creditDollars: 100_000 };
const MEGABYTE = Buffer.alloc(1e6);
const [part, size] = process.argv.slice(2);
const misses: string[] = [];

async function serve(onConnection: (socket: Socket) => void): Promise<Server & { port: number }> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) =>
    onConnection(socket.on("error", () => {})),
  );
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return Object.assign(server, { port: (server.address() as AddressInfo).port });
}

async function send(socket: Socket, megabytes: number): Promise<void> {
  for (let sent = 0; sent < megabytes; sent++) if (!socket.write(MEGABYTE)) await once(socket, "drain");
  socket.end();
}

/** The first byte asks the target to send (`d`), to take (`u`), or only to answer. */
function answer(socket: Socket, megabytes: number): void {
  socket.once("data", (first) => {
    if (first[0] === "d".charCodeAt(0)) void send(socket, megabytes);
    else socket.on("end", () => socket.end("ok"));
  });
}

async function megabytesPerSecond(port: number, way: "d" | "u", megabytes: number): Promise<number> {
  const rates = [];
  for (let run = 0; run < 3; run++) {
    const start = performance.now();
    const socket = connect({ host: "127.0.0.1", port, allowHalfOpen: true }).resume();
    socket.write(way);
    await Promise.all([once(socket, "end"), send(socket, way === "u" ? megabytes : 0)]);
    if (socket.bytesRead !== (way === "d" ? megabytes * 1e6 : 2)) throw new Error("Bytes were lost.");
    rates.push((megabytes * 1_000) / (performance.now() - start));
  }
  return Math.round(rates.sort((a, b) => a - b)[1] ?? 0);
}

async function secondsUntilUp(port: number, start = performance.now()): Promise<number> {
  while (performance.now() - start < 180_000) {
    const socket = connect({ host: "127.0.0.1", port, allowHalfOpen: true, timeout: 500 }).end("?");
    const reply = await socket
      .on("timeout", () => socket.destroy())
      .toArray()
      .catch(() => []);
    if (reply.length > 0) return Math.round((performance.now() - start) / 100) / 10;
    await sleep(100);
  }
  throw new Error(`Nothing answers on port ${port}.`);
}

async function measureSpeed(megabytes: number): Promise<void> {
  const privateKey = generatePrivateKey();
  const sshd = await startSshd(publicKeyOf(privateKey));
  const keyFile = join(sshd.folder, "key");
  writeFileSync(keyFile, privateKey, { mode: 0o600 });
  const target = await serve((socket) => answer(socket, megabytes));
  // Drops need a wire that can be cut. Throughput is measured without it, since it would hold OpenSSH back.
  const wired: Socket[] = [];
  const wire = await serve((socket) => {
    const onward = connect({ ...sshd.address, noDelay: true }).on("error", () => {});
    wired.push(socket, onward);
    socket.pipe(onward).pipe(socket);
  });
  const [ours, theirs] = [await freePort(), await freePort()];
  let sshPort = sshd.address.port;
  const served = await serveWorld(WORLD, () => sshPort);
  const tunnel = { FLEETWARDEN_SSH_KEY: keyFile, FLEETWARDEN_TUNNELS: `${ours}:127.0.0.1:${target.port}` };
  const product = new Product({ env: { ...served.env, ...tunnel } });
  const openSsh = spawn("ssh", [
    ...["-F", "none", "-N", "-i", keyFile, "-p", String(sshPort), "-R", `${theirs}:127.0.0.1:${target.port}`],
    ...["-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "-o", "IdentitiesOnly=yes"],
    ...["-c", "aes128-gcm@openssh.com", "root@127.0.0.1"],
  ]);
  try {
    await product.start();
    await product.api("PATCH", "/api/settings", {
      autonomy: "auto",
      worker_image: "acme/worker:1",
      min_instances: 1,
      tick_seconds: 5,
    });
    await Promise.all([ours, theirs].map((port) => secondsUntilUp(port)));
    await product.api("PATCH", "/api/settings", { tick_seconds: 20 });
    const rates: Record<string, object> = {};
    for (const [name, way] of [
      ["to the rental", "d"],
      ["from the rental", "u"],
    ] as const) {
      const fleetwarden = await megabytesPerSecond(ours, way, megabytes);
      const plain = await megabytesPerSecond(theirs, way, megabytes);
      rates[name] = {
        Fleetwarden: fleetwarden,
        "ssh -R": plain,
        share: Number((fleetwarden / plain).toFixed(2)),
      };
      if (fleetwarden < TARGETS.shareOfOpenSsh * plain) misses.push(`throughput ${name}`);
    }
    console.log(`MB/s with AES-128-GCM, the median of three runs of ${megabytes} MB`);
    console.table(rates);

    openSsh.kill();
    // The first start learns the new address from a listing, and the second is sure to connect to it.
    sshPort = wire.port;
    for (const _ of [1, 2]) {
      await product.stop();
      await product.start();
      await sleep(3_000);
    }
    await secondsUntilUp(ours);
    const drops: Record<string, () => unknown> = {
      "a cut": () => wired.map((socket) => socket.destroy()),
      "a silent drop": () => wired.map((socket) => socket.unpipe().pause()),
      "kill -9 and a start": () => product.stop("SIGKILL").then(() => product.start()),
    };
    const returns: Record<string, number> = {};
    for (const [name, drop] of Object.entries(drops)) {
      await sleep(3_000);
      const start = performance.now();
      await drop();
      returns[name] = await secondsUntilUp(ours, start);
      if (returns[name] > TARGETS.returnSeconds) misses.push(`the return after ${name}`);
    }
    console.log("Seconds until the tunnel carries again");
    console.table(returns);
  } finally {
    openSsh.kill();
    for (const socket of wired) socket.destroy();
    await Promise.all([product.remove(), served.close(), sshd.stop()]);
  }
}

/** One SSH server stands for every machine. Through each tunnel a worker asks its queue for a job once a second. */
async function serveMachines(onAnswer: (machine: object) => void): Promise<number> {
  const server = new ssh2.Server({ hostKeys: [generatePrivateKey()] }, (client) => {
    client.on("error", () => {}).on("authentication", (attempt) => attempt.accept());
    client.on("session", (session) => session().on("exec", (accept) => accept().end()));
    client.on("request", (accept, _reject, _name, { bindAddr, bindPort }) => {
      accept?.();
      client.forwardOut(bindAddr, bindPort, "127.0.0.1", 1, (error, channel) => {
        if (error) return;
        const timer = setInterval(() => channel.write(Buffer.alloc(1_000)), 1_000);
        channel.on("data", () => onAnswer(client));
        client.on("close", () => clearInterval(timer));
      });
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return (server.address() as AddressInfo).port;
}

function cpuMs(pid: number | undefined): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^.*\) /, "")
    .split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

async function pageMs(product: Product, path: string): Promise<number> {
  const times = [];
  for (let read = 0; read < 40; read++) {
    const start = performance.now();
    const response = await product.api("GET", path);
    const text = await response.text();
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${text}`);
    times.push(performance.now() - start);
    await sleep(100);
  }
  return Math.round(times.sort((a, b) => a - b)[37] ?? 0);
}

async function measureFleet(machines: number): Promise<void> {
  const answered = new Set<object>();
  const sshPort = await serveMachines((machine) => answered.add(machine));
  const queue = await serve((socket) => socket.pipe(socket));
  const served = await serveWorld({ ...WORLD, hosts: 2 * machines }, () => sshPort);
  const product = new Product({ env: { ...served.env } });
  const rows: Record<string, object> = {};
  try {
    await seedFleet(product, served.world, machines);
    for (const isTunnelled of [false, true]) {
      if (isTunnelled) product.env.FLEETWARDEN_TUNNELS = `6379:127.0.0.1:${queue.port}`;
      await product.start();
      await sleep(30_000);
      const before = cpuMs(product.pid);
      answered.clear();
      await sleep(40_000);
      const row = {
        "tunnels in use": answered.size,
        "CPU ms in a 20 s tick": (cpuMs(product.pid) - before) / 2,
        "overview p95 ms": await pageMs(product, "/api/overview"),
        "fleet p95 ms": await pageMs(product, "/api/fleet"),
      };
      rows[isTunnelled ? "with tunnels" : "without"] = row;
      await product.stop();
      if (!isTunnelled) continue;
      if (row["tunnels in use"] !== machines) misses.push("a tunnel was down, or was made twice");
      if (row["CPU ms in a 20 s tick"] > TARGETS.tickMs) misses.push("the CPU in a tick");
      if (Math.max(row["overview p95 ms"], row["fleet p95 ms"]) > TARGETS.pageMs)
        misses.push("a page's data");
    }
    console.log(
      `${machines} simulated machines. The CPU is the whole process's, with all that the tunnels carry`,
    );
    console.table(rows);
  } finally {
    await Promise.all([product.remove(), served.close()]);
  }
}

if (part !== "fleet") await measureSpeed(Number(size ?? 500));
if (part !== "speed") await measureFleet(Number(size ?? 200));
console.log(misses.length > 0 ? `Missed: ${misses.join("; ")}` : "Every target was met.");
process.exit(misses.length > 0 ? 1 : 0);
