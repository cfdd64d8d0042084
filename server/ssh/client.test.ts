import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { type AddressInfo, createServer as createTcpServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import type { Context } from "@/server/context";
import { Secrets } from "@/server/core/secrets";
import type { Instance } from "@/server/db/types";
import { probeHost } from "@/server/diagnosis/evidence/host";
import type { ProviderInstance, SshAddress } from "@/server/providers/types";
import { DEFAULT_SETTINGS, type Settings } from "@/server/settings/schema";
import { manualClock } from "@/test/clock";
import { freePort } from "@/test/postgres-server";
import { describeSshd, startSshd } from "@/test/sshd";
import { createSshClient, type SshOptions } from "./client";
import { generatePrivateKey, publicKeyOf } from "./keys";
import { MAX_OUTPUT_BYTES } from "./session";
import type { SshVisit } from "./types";

const privateKey = generatePrivateKey();
const publicKey = publicKeyOf(privateKey);
const strangersKey = publicKeyOf(generatePrivateKey());
const signal = new AbortController().signal;

const client = (options: Partial<SshOptions> = {}) =>
  createSshClient({
    privateKey,
    username: userInfo().username,
    connectMs: 60_000,
    sessionMs: 60_000,
    ...options,
  });

const visit = (addresses: SshAddress[], rest: Partial<SshVisit> = {}, ssh = client()) =>
  ssh.visit({ addresses, hostKey: null, commands: ["echo hello"], statusPort: null, signal, ...rest });

async function sshd(key = publicKey, config: string[] = []) {
  const server = await startSshd(key, config);
  onTestFinished(() => server.stop());
  return server;
}

async function httpPort(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

function probe(
  address: SshAddress,
  settings: Partial<Settings>,
  attachSshKey = async (_id: number, _key: string) => {},
) {
  const ctx = {
    ssh: client(),
    secrets: new Secrets(),
    shutdown: signal,
    clock: manualClock(),
    provider: { attachSshKey },
  };
  const row = { id: 9001, sshDirect: address, sshProxy: null } as ProviderInstance;
  const nothingElse = { log_paths: [], download_path: null, status_port: null };
  return probeHost(ctx as Context, { sshHostKey: null } as Instance, row, {
    ...DEFAULT_SETTINGS,
    ...nothingElse,
    ...settings,
  });
}

describeSshd("against a real OpenSSH server", () => {
  it("reads logs, processes, memory, disk and the download with the real probes", async () => {
    const { address, folder } = await sshd();
    const log = join(folder, "worker.log");
    writeFileSync(log, `${"an old line\n".repeat(9_000)}the last line, with password=hunter2-hunter2\n`);
    mkdirSync(join(folder, "parameters"));
    writeFileSync(join(folder, "parameters", "v28.params"), Buffer.alloc(1 << 20, "x"));
    writeFileSync(join(folder, "my-entrypoint.sh"), "read line");
    const script = spawn("sh", [join(folder, "my-entrypoint.sh"), "--key", "never-kept"]);
    onTestFinished(() => void script.kill());

    const paths = { log_paths: [log, join(folder, "absent.log")], download_path: join(folder, "parameters") };
    const result = await probe(address, paths);
    if (!result.ok) throw new Error(result.error);
    const { logFiles, processes, memory, disks, download } = result.reading;
    expect(logFiles.map(({ source }) => source)).toEqual([log]);
    expect(logFiles[0]?.pieces[0]?.text).toMatch(
      /^(an old line\n)+the last line, with password=\[redacted\]\n$/,
    );
    expect(processes?.map(({ name }) => name)).toContain("my-entrypoint.sh");
    expect(JSON.stringify(result)).not.toContain("never-kept");
    expect(memory).toMatch(/MemTotal: +\d+ kB/);
    expect(disks).toHaveLength(2);
    expect(download?.quietSeconds).toBeLessThan(120);
  });

  it("passes a path to the shell as text, whatever is in it", async () => {
    const { address, folder } = await sshd();
    const marker = join(folder, "ran");
    const awkward = join(folder, 'it\'s a "log" $(touch $HOME/ran) `touch $HOME/ran`; touch $HOME/ran #');
    mkdirSync(join(awkward, ".."), { recursive: true });
    writeFileSync(awkward, "found\n");
    const result = await probe(address, {
      log_paths: [awkward],
      download_path: `${folder}'; touch ${marker}; '`,
    });
    expect(result).toMatchObject({ reading: { logFiles: [{ pieces: [{ text: "found\n" }] }] } });
    expect(existsSync(marker)).toBe(false);
  });

  it("runs more commands than a connection has channels", async () => {
    const numbers = Array.from({ length: 25 }, (_, index) => index);
    const result = await visit([(await sshd()).address], { commands: numbers.map((n) => `echo ${n}`) });
    expect(result).toMatchObject({ outputs: numbers.map((n) => ({ text: `${n}\n`, complete: true })) });
  });

  it("fetches the status through a forwarded port", async () => {
    const { address } = await sshd();
    const statusPort = await httpPort((request, response) => response.end(`{"path":"${request.url}"}`));
    expect(await visit([address], { statusPort })).toMatchObject({ statusBody: '{"path":"/status"}' });
    expect(await visit([address], { statusPort: await freePort() })).toMatchObject({
      ok: true,
      statusBody: null,
    });
  });

  it("still runs the commands where forwarding is forbidden", async () => {
    const { address } = await sshd(publicKey, ["AllowTcpForwarding no"]);
    const statusPort = await httpPort((_, response) => response.end("{}"));
    expect(await visit([address], { statusPort })).toMatchObject({
      statusBody: null,
      outputs: [{ text: "hello\n" }],
    });
  });

  it("goes by the proxy when the direct address is closed", async () => {
    const closed = { host: "127.0.0.1", port: await freePort() };
    expect(await visit([closed, (await sshd()).address])).toMatchObject({ outputs: [{ text: "hello\n" }] });
  });

  it("reports a refused key, and gets in once the key is attached again", async () => {
    const server = await sshd(strangersKey);
    expect(await visit([server.address])).toMatchObject({ failure: "key_refused" });
    expect(await probe(server.address, {})).toMatchObject({
      error: expect.stringContaining("our key was refused"),
    });
    expect(await probe(server.address, {}, async (_, key) => void server.authorize(key))).toMatchObject({
      ok: true,
    });
  });

  it("pins the host key that ssh-keygen shows, and runs nothing on a host that shows another", async () => {
    const [first, second] = [await sshd(), await sshd()];
    const hostKey = execFileSync("ssh-keygen", ["-lf", join(first.folder, "host_key")], {
      encoding: "utf8",
    }).split(" ")[1];
    expect(await visit([first.address])).toMatchObject({ hostKey });
    expect(await visit([first.address], { hostKey })).toMatchObject({ ok: true });

    const marker = join(second.folder, "ran");
    expect(await visit([second.address], { hostKey, commands: [`touch ${marker}`] })).toMatchObject({
      failure: "host_key_changed",
    });
    expect(existsSync(marker)).toBe(false);
  });

  it("gives up on a server that hangs before the login", async () => {
    const server = await sshd();
    server.freeze();
    expect(await visit([server.address], {}, client({ connectMs: 200 }))).toMatchObject({
      failure: "timeout",
    });
  });

  it("gives up on a command and a status port that hang", async () => {
    const statusPort = await httpPort(() => {});
    const result = await visit(
      [(await sshd()).address],
      { commands: ["cat"], statusPort },
      client({ sessionMs: 500 }),
    );
    expect(result).toMatchObject({ ok: true, statusBody: null, outputs: [{ text: "", complete: false }] });
  });

  it("cuts endless output, and still reads the other commands", async () => {
    const statusPort = await httpPort((_, response) =>
      response.write(Buffer.alloc(8 * MAX_OUTPUT_BYTES, "x")),
    );
    const result = await visit([(await sshd()).address], { commands: ["yes", "echo after"], statusPort });
    expect(result).toMatchObject({
      statusBody: null,
      outputs: [
        { text: "y\n".repeat(MAX_OUTPUT_BYTES / 2), complete: false },
        { text: "after\n", complete: true },
      ],
    });
  });
});

it("opens no more sessions at once than its limit, and lets go of all of them at shutdown", async () => {
  let connections = 0;
  const silent = createTcpServer((socket) => {
    connections++;
    socket.on("error", () => {}).resume();
  }).listen(0, "127.0.0.1");
  await once(silent, "listening");
  onTestFinished(() => void silent.close());
  const address = { host: "127.0.0.1", port: (silent.address() as AddressInfo).port };

  const shutdown = new AbortController();
  const ssh = client({ maxSessions: 3 });
  const visits = Array.from({ length: 8 }, () => visit([address], { signal: shutdown.signal }, ssh));
  await expect.poll(() => connections, { timeout: 30_000 }).toBe(3);
  shutdown.abort();
  expect(await Promise.all(visits)).toMatchObject(Array(8).fill({ failure: "timeout" }));
  expect(connections).toBe(3);
});
