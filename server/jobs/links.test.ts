import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { userInfo } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { Closers } from "@/cli/closers";
import { listenerForTunnels } from "@/cli/http/tunnelled-workers";
import { handleWorkerRequest } from "@/server/api/worker/routes";
import type { Context } from "@/server/context";
import { systemClock } from "@/server/core/clock";
import type { Tunnel } from "@/server/core/config";
import type { Core } from "@/server/db/core";
import { runningRentals } from "@/server/instances/contact";
import { createInstances, type NewInstance } from "@/server/instances/save";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";
import { changeSettings, updateSettings } from "@/server/settings/update";
import { tunnels as tunnelsCheck } from "@/server/setup/readiness/checks/tunnels";
import { createSshClient } from "@/server/ssh/client";
import { dial } from "@/server/ssh/dial";
import { generatePrivateKey, publicKeyOf } from "@/server/ssh/keys";
import { STORAGE_PROXY_PORT } from "@/server/workloads/curio/storage";
import { testCore } from "@/test/database";
import { freePort } from "@/test/postgres-server";
import { describeSshd, startSshd } from "@/test/sshd";
import { echoServer, exchange, tcpServer, wireTo } from "@/test/tunnels";
import { startLinks } from "./links";
import { RentalLink } from "./links/rental-link";
import type { ListenerPorts } from "./links/targets";

const privateKey = generatePrivateKey();
const publicKey = publicKeyOf(privateKey);
const ssh = createSshClient({ privateKey, username: userInfo().username, connectMs: 60_000 });

const eventually = <T>(look: () => T) => expect.poll(look, { timeout: 30_000 });
const echoes = (port: number) => eventually(async () => String(await exchange(port, "ping"))).toBe("ping");

async function tunnelTo(target: { host: string; port: number }): Promise<Tunnel> {
  return { rentalPort: await freePort(), host: target.host, port: target.port };
}

/** One running rental behind a real sshd, which shares this computer's loopback. */
async function rental(fields: Partial<NewInstance> = {}, { key = publicKey, config = [] as string[] } = {}) {
  const sshd = await startSshd(key, config);
  onTestFinished(() => sshd.stop());
  const wire = await wireTo(sshd.address);
  const core = await testCore({ clock: systemClock });
  await createInstances(core, [
    {
      ...{ vastId: 9001, managed: true, state: "running", vastStatus: "running", dollarsPerHour: 1 },
      ...{ rentedAt: new Date(), sshAddresses: [wire.address], ...fields },
    },
  ]);
  const row = () => core.db.instance.findFirstOrThrow();
  return { sshd, wire, core, row, error: async () => (await row()).tunnelError };
}

function run(core: Core, tunnels: Tunnel[], rest: object = {}, listener: ListenerPorts | null = null) {
  const stopping = new AbortController();
  const ctx = { ...core, ssh, config: { ...core.config, tunnels }, ...rest } as Context;
  const loop = startLinks(ctx, stopping.signal, listener);
  const stop = () => {
    stopping.abort();
    return loop.stopped;
  };
  onTestFinished(stop);
  return stop;
}

describeSshd("tunnels through a real OpenSSH server", () => {
  it("carries bytes both ways, and comes back after a cut and after a silent drop", async () => {
    const { core, wire, row } = await rental();
    const target = await echoServer();
    const tunnel = await tunnelTo(target);
    run(core, [tunnel]);
    await echoes(tunnel.rentalPort);
    const data = randomBytes(6_000_000);
    expect((await exchange(tunnel.rentalPort, data)).equals(data)).toBe(true);
    await eventually(() => target.sockets.size).toBe(0);
    await eventually(async () => (await row()).sshHostKey).toMatch(/^SHA256:/);

    wire.cut();
    await echoes(tunnel.rentalPort);
    // The old sshd process still holds the port, until the new connection ends it.
    wire.silence();
    await echoes(tunnel.rentalPort);
    expect(wire.connections()).toBe(3);
  }, 90_000);

  it("gives a rental only its pool's tunnels, and takes one away when the setting changes", async () => {
    const { core } = await rental({ pool: "a" });
    const target = await echoServer();
    const tunnels = [await tunnelTo(target), await tunnelTo(target)];
    const [first, second] = tunnels.map(({ rentalPort }) => rentalPort);
    const allow = (port) =>
      changeSettings(
        core,
        [{ pool: "a", action: "put", set: { queue_names: ["a"], tunnel_ports: [port] } }],
        "operator",
      );
    const answers = (port) => exchange(port, "ping").then(String, () => "");
    await allow(first);
    run(core, tunnels);
    await echoes(first);
    expect(await answers(second)).toBe("");

    await allow(second);
    await echoes(second);
    expect(await answers(first)).toBe("");
  }, 60_000);

  it("goes by the proxy while the direct address hangs, and attaches a refused key again", async () => {
    const { core, sshd, wire } = await rental({}, { key: publicKeyOf(generatePrivateKey()) });
    const { host, port } = await tcpServer((socket) => socket.resume());
    await core.db.instance.updateMany({ data: { sshAddresses: [{ host, port }, wire.address] } });
    const tunnel = await tunnelTo(await echoServer());
    run(core, [tunnel], {
      ssh: createSshClient({ privateKey, username: userInfo().username, connectMs: 3_000 }),
      provider: { attachSshKey: async (_id: number, key: string) => sshd.authorize(key) },
    });
    await echoes(tunnel.rentalPort);
  }, 60_000);

  it("names a taken port and a target that refuses us, and clears each when it has passed", async () => {
    const { core, error, row } = await rental();
    const squatter = await tcpServer(() => {});
    const tunnel = { rentalPort: squatter.port, host: "127.0.0.1", port: await freePort() };
    run(core, [tunnel]);
    await eventually(error).toContain(`would not listen on port ${squatter.port}`);
    expect((await row()).tunnelDownSince).not.toBeNull();
    squatter.stop();
    await eventually(error).toBeNull();

    await exchange(tunnel.rentalPort, "ping");
    await eventually(error).toMatch(new RegExp(`cannot connect to 127.0.0.1:${tunnel.port}.*ECONNREFUSED`));
    await echoServer(tunnel.port);
    await eventually(row).toMatchObject({ tunnelError: null, tunnelDownSince: null });
  }, 60_000);

  it("names an sshd that forbids forwarding, and forgets it once the machine has stopped", async () => {
    const { core, error } = await rental({}, { config: ["AllowTcpForwarding no"] });
    run(core, [await tunnelTo(await echoServer())]);
    await eventually(error).toContain("its sshd forbids forwarding");
    await core.db.instance.updateMany({ data: { state: "stopped" } });
    await eventually(error).toBeNull();
  }, 60_000);

  it("carries nothing for a host that shows another key", async () => {
    const { core, error } = await rental({ sshHostKey: "SHA256:another" });
    const tunnel = await tunnelTo(await echoServer());
    run(core, [tunnel]);
    await eventually(error).toContain("the host key changed");
    expect(await exchange(tunnel.rentalPort, "ping")).toHaveLength(0);
  }, 60_000);

  it("leads a tunnel that names the worker listener to the port that needs a token", async () => {
    const { core } = await rental();
    const usual = await tcpServer((socket) => socket.end("usual"));
    const tokenOnly = await tcpServer((socket) => socket.end("token only"));
    const tunnel = await tunnelTo({ host: "localhost", port: usual.port });
    run(core, [tunnel], {}, { usual: () => usual.port, tokenOnly: async () => tokenOnly.port });
    await eventually(async () => String(await exchange(tunnel.rentalPort, ""))).toBe("token only");
  }, 60_000);

  it("gives a Curio rental a proxy that leads to the tunnels' targets and no further", async () => {
    const { core, error } = await rental();
    const [storage, other] = [
      await tcpServer((socket) => socket.resume().end("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")),
      await echoServer(),
    ];
    const tunnel = await tunnelTo(storage);
    run(core, [tunnel], { demand: { hasStorage: true } });
    const status = (port: number) =>
      new Promise((resolve) => {
        const path = `http://127.0.0.1:${port}/remote`;
        get({ host: "127.0.0.1", port: STORAGE_PROXY_PORT, path, agent: false }, (reply) =>
          resolve(reply.resume().statusCode),
        ).on("error", resolve);
      });
    await eventually(() => status(tunnel.rentalPort)).toBe(200);
    expect(await status(other.port)).toBe(403);
    storage.stop();
    expect(await status(tunnel.rentalPort)).toBe(502);
    expect(await error()).toBeNull();
  }, 60_000);

  it("is held by one replica, and by the other once the first has gone", async () => {
    const { core, wire } = await rental();
    const tunnel = await tunnelTo(await echoServer());
    const stopFirst = run(core, [tunnel], { processId: "first" });
    await echoes(tunnel.rentalPort);
    run(core, [tunnel], { processId: "second" });
    await systemClock.sleep(1_200);
    expect(wire.connections()).toBe(1);
    await stopFirst();
    await echoes(tunnel.rentalPort);
    expect(wire.connections()).toBe(2);
  }, 60_000);

  it("leaves the tunnels to a twin once it has noticed one", async () => {
    const { core, error } = await rental();
    const tunnel = await tunnelTo(await echoServer());
    const twin = new RentalLink({ ...core, ssh } as Context, () => {});
    onTestFinished(() => twin.close());
    const forwards = [{ rentalPort: tunnel.rentalPort, dial: (signal) => dial(tunnel, signal) }];
    const [shared] = await runningRentals(core, "all");
    twin.tend({ rental: shared, forwards, takesOver: true, unattendedMinutes: null });
    await echoes(tunnel.rentalPort);

    const value = { processId: core.processId, sinceMs: 0, afterInstanceId: 1, sighted: [{ vastId: 9001 }] };
    await core.db.fact.create({ data: { key: "twin_watch", value } });
    run(core, [tunnel]);
    await eventually(error).toContain("would not listen");
    await echoes(tunnel.rentalPort);
  }, 60_000);

  it("tells a watch the present limit, again and again, and opens nothing to a rental without one", async () => {
    const { core, sshd, wire, row } = await rental();
    const told = () => readFileSync(join(sshd.folder, "state", "contact"), "utf8");
    await updateSettings(core, { max_unattended_minutes: 0.1 }, "operator");
    run(core, []);
    await systemClock.sleep(300);
    expect(wire.connections()).toBe(0);

    await core.db.instance.updateMany({ data: { unattendedMinutes: 120 } });
    await eventually(row).toMatchObject({ unattendedMinutes: 0.1, tunnelError: null });
    expect(told()).toBe("6\n");
    const first = Number((await row()).contactAt);
    await eventually(async () => Number((await row()).contactAt)).toBeGreaterThan(first);

    await updateSettings(core, { max_unattended_minutes: null }, "operator");
    await eventually(row).toMatchObject({ unattendedMinutes: 0 });
    expect(told()).toBe("0\n");
    expect(wire.connections()).toBe(1);
  }, 60_000);

  it("leaves alone a program that has since been given the old sshd's process id", async () => {
    const { core, sshd } = await rental();
    const bystander = spawn("sleep", ["60"]);
    await once(bystander, "spawn");
    onTestFinished(() => void bystander.kill());
    mkdirSync(join(sshd.folder, "state"));
    writeFileSync(join(sshd.folder, "state", "tunnel-9001"), `${bystander.pid} sshd 12345\n`);
    const tunnel = await tunnelTo(await echoServer());
    run(core, [tunnel]);
    await echoes(tunnel.rentalPort);
    expect(bystander.signalCode).toBeNull();
  }, 60_000);
});

it("asks a tunnelled call for its token even where tokenless workers are allowed", async () => {
  const core = await testCore();
  await updateSettings(core, { allow_tokenless_workers: true }, "operator");
  const closers = new Closers();
  onTestFinished(() => closers.closeAll());
  const listener = listenerForTunnels({ ctx: core as Context, workerListener: () => null }, closers);
  const url = `http://127.0.0.1:${await listener.tokenOnly()}/drain?uuid=unknown`;
  expect((await handleWorkerRequest(core, new Request(url), "127.0.0.1")).status).toBe(404);
  expect((await fetch(url)).status).toBe(401);
});

it("has a check that names the target which does not answer", async () => {
  const core = await testCore();
  const [up, down] = [
    await tunnelTo(await echoServer()),
    await tunnelTo({ host: "127.0.0.1", port: await freePort() }),
  ];
  const check = (tunnels: Tunnel[]) => {
    const ctx = { ...core, config: { ...core.config, tunnels }, shutdown: new AbortController().signal };
    return tunnelsCheck.run({ ctx: ctx as Context, settings: DEFAULT_SETTINGS, workerListener: null });
  };
  expect(await check([up])).toMatchObject({ status: "pass" });
  expect(await check([up, down])).toMatchObject({
    status: "fail",
    message: expect.stringMatching(`^\`127.0.0.1:${down.port}\` does not answer: .*ECONNREFUSED`),
  });
});
