import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { PACKAGE_ROOT } from "@/server/core/package";
import { NOWHERE, Product } from "@/test/product";
import { type ServedWorld, serveWorld } from "@/test/served-world";
import { formatJson, formatTable } from "./output";

let served: ServedWorld;
let server: Product;
/** Another machine, which has no data of its own. */
const laptop = new Product();

beforeAll(async () => {
  served = await serveWorld({ listLagSeconds: 0 });
  server = new Product({ env: served.env });
});
afterAll(() => Promise.all([server.remove(), laptop.remove()]).then(served.close));

function remotely(args: string[], env = {}) {
  return laptop.run(args, { FLEETWARDEN_URL: server.url, FLEETWARDEN_TOKEN: server.token, ...env });
}

const refusal = (text: string) => ({ status: 1, stdout: "", stderr: expect.stringContaining(text) });

it("lets no text from a host reach the terminal as a control, or forge a row", () => {
  const text = "A\u001b]0;title\u0007\u001b[2J\u009b1m\n9002 running\u202e";
  expect(formatTable([text], { ID: () => 9001, GPU: (name) => name })).toBe(
    "ID    GPU\n9001  A 9002 running",
  );
  expect(formatJson(text)).toMatch(/^[ -~]+$/);
  expect(JSON.parse(formatJson(text))).toBe(text);
});

it("says that it never ran, and then takes turns with a server that is starting", async () => {
  expect((await server.run(["status"])).stdout).toMatch(/^Fleetwarden has never run/);
  expect((await server.run(["export"])).stderr).toContain("which has never been started");
  const starting = server.start();
  onTestFinished(() => starting.then(() => {}));
  const locked = () => readdirSync(join(server.dataDir, "live/lock")).some((name) => name.endsWith(".sock"));
  await vi.waitUntil(locked, { timeout: 60_000, interval: 10 });
  const doctor = await server.run(["doctor"]);
  await starting;
  expect(doctor.stdout).toContain(`the results of the server at ${server.url}`);
}, 180_000);

it("decides on a request from another machine, as the token that it is given", async () => {
  await server.api("PATCH", "/api/settings", {
    worker_image: "acme/worker:1",
    min_instances: 1,
    tick_seconds: 1,
  });
  const waiting = async () => (await (await server.api("GET", "/api/actions")).json()).actions[0];
  const { id } = await vi.waitUntil(waiting, { timeout: 60_000, interval: 200 });
  expect((await remotely(["ls"])).stdout).toMatch(new RegExp(`^${id} +Rent 1 machine `, "m"));

  const created = await server.api("POST", "/api/tokens", { name: "viewer", role: "read_only" });
  const readOnly = { FLEETWARDEN_TOKEN: (await created.json()).token };
  expect(await server.run(["approve", `${id}`], readOnly)).toMatchObject(refusal("read-only"));
  expect(
    JSON.parse((await remotely(["reject", `${id}`, "--note", "Not now", "--json"])).stdout),
  ).toMatchObject({
    status: "rejected",
    note: "Not now",
  });
  expect(await remotely(["approve", `${id}`])).toMatchObject(refusal("it is rejected"));
  expect(await remotely(["reject", `${id}`, "--undo"])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`The rejection of request ${id} is undone`),
  });
  // Until the next tick, the newest row may be a refusal from while the rejection stood.
  const proposedAgain = { kind: "rent", status: "awaiting_approval" };
  await expect.poll(waiting, { timeout: 60_000, interval: 200 }).toMatchObject(proposedAgain);
}, 180_000);

it.each([
  [["ls"], { FLEETWARDEN_TOKEN: "not-the-token" }, "refused FLEETWARDEN_TOKEN"],
  [["pause"], { FLEETWARDEN_URL: NOWHERE }, `Cannot reach Fleetwarden at ${NOWHERE}`],
  [["stop-all", "--sandbox", "--yes"], {}, "is not a sandbox"],
  [["logs", "1", "--follow"], {}, "No instance has the vast.ai id 1"],
])("fails %j from another machine with the cause", async (args, env, cause) => {
  expect(await remotely(args, env)).toMatchObject(refusal(cause));
});

it("answers an MCP request that was piped in, and then ends", () => {
  const input = '{"jsonrpc": "2.0", "id": 7, "method": "ping"}\n';
  const options = { input, env: server.env as NodeJS.ProcessEnv, cwd: server.folder, timeout: 60_000 };
  const output = execFileSync(process.execPath, [join(PACKAGE_ROOT, "bin/fleetwarden.js"), "mcp"], options);
  expect(JSON.parse(String(output))).toEqual({ jsonrpc: "2.0", id: 7, result: {} });
}, 60_000);

it("serves the official MCP client on stdio, in both protocols and through a restart", async () => {
  async function connect(mode, { env, folder }, overrides = {}) {
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    const args = [join(PACKAGE_ROOT, "bin/fleetwarden.js"), "mcp"];
    const program = { command: process.execPath, args, cwd: folder, stderr: "ignore" };
    await client.connect(new StdioClientTransport({ ...program, env: { ...env, ...overrides } }));
    onTestFinished(() => client.close());
    return (name, input = {}) => client.callTool({ name, arguments: input });
  }
  const { token } = await (await server.api("POST", "/api/tokens", { name: "helper", role: "mcp" })).json();
  const remote = await connect("auto", laptop, { FLEETWARDEN_URL: server.url, FLEETWARDEN_TOKEN: token });
  // At a tick a second, a listing now and then meets vast.ai's rate limit, and the gate then refuses for a moment.
  const askForAMachine = async () => {
    await remote("launch_instance", { count: 1, reason: "A test" });
    return (await (await server.api("GET", "/api/actions")).json()).actions;
  };
  await expect
    .poll(askForAMachine, { timeout: 60_000, interval: 2_000 })
    .toContainEqual(expect.objectContaining({ actor: "agent:helper", status: "awaiting_approval" }));

  const local = await connect("legacy", server);
  await server.stop();
  await expect(local("read_fleet")).rejects.toThrow("Fleetwarden is not running here");
  await expect(remote("read_fleet")).rejects.toThrow("Cannot reach Fleetwarden");
  await server.start();
  for (const call of [local, remote]) expect(await call("read_fleet")).toMatchObject({ isError: false });
}, 180_000);
