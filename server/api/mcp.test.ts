import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { describe, expect, it, onTestFinished } from "vitest";
import { PACKAGE_ROOT } from "@/server/core/package";
import { TOOL_DEFINITIONS } from "@/server/tools/registry";
import { serveOnLoopback } from "@/sim/serve";
import { OPERATOR_TOKEN, testApi } from "@/test/api";
import { createHarness } from "@/test/harness";

const reason = "A test";

/** An installation with no model, served on loopback. */
async function serve(settings = {}) {
  const h = await createHarness({ settings, world: { startupMinutes: 5 } });
  const api = testApi(h.ctx);
  const server = await serveOnLoopback(api.handle);
  onTestFinished(server.close);

  async function connect(token, mode = "legacy") {
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    await client.connect(
      new StreamableHTTPClientTransport(new URL("/api/mcp", server.origin), { requestInit }),
    );
    onTestFinished(() => client.close());
    async function call(name, input = {}) {
      const { content, isError } = await client.callTool({ name, arguments: input });
      return { text: content[0].text, isError };
    }
    return { client, call };
  }
  const tokenFor = async (name, role) => (await api.trpc.tokens.create({ name, role })).token;
  return { h, api, connect, tokenFor };
}

describe.each(["legacy", "auto"])("the official client, negotiating as %s", (mode) => {
  it("gets the agent's tools, and a read-only token only those that read", async () => {
    const { h, connect, tokenFor } = await serve();
    await h.tick();
    const { tools } = await (await connect(await tokenFor("assistant", "mcp"), mode)).client.listTools();
    const summary = ({ name, description }) => [name, description];
    expect(tools.map(summary)).toEqual(TOOL_DEFINITIONS.map(summary));
    expect(tools.find(({ name }) => name === "stop_instance").annotations.destructiveHint).toBe(true);

    const viewer = await connect(await tokenFor("viewer", "read_only"), mode);
    const names = (await viewer.client.listTools()).tools.map(({ name }) => name);
    expect(names).toEqual(tools.map(({ name }) => name).filter((name) => name.startsWith("read_")));
    expect(await viewer.call("read_demand")).toMatchObject({ isError: false });
    await expect(viewer.call("launch_instance", { count: 1, reason })).rejects.toThrow("not found");
    expect(await h.actions()).toEqual([]);
  });
});

it("is bound by the agent's rules, even with the operator's own token", async () => {
  const { h, connect } = await serve({ min_instances: 1, max_instances: 1 });
  h.world.addJobs(2_000);
  await h.runUntil(() => h.db.instance.count({ where: { state: "running", jobsHeld: { gt: 0 } } }), 30, 120);
  const [{ vastId: vast_id }] = await h.instances();
  const { call } = await connect(OPERATOR_TOKEN);

  expect(await call("stop_instance", { vast_id, reason, force: true })).toEqual({
    text: expect.stringMatching(/^428 diagnosis_required/),
    isError: true,
  });
  expect((await call("launch_instance", { count: 1, reason })).text).toMatch(/^409 cap_reached/);
  expect((await call("diagnose_instance", { vast_id })).text).toMatch('"finding":"healthy"');
  expect((await call("reboot_instance", { vast_id, reason })).text).toMatch(/^202 awaiting_approval/);
  expect((await call("launch_instance", { count: "many", reason })).isError).toBe(true);
  await h.work();
  expect(await h.instances()).toMatchObject([{ state: "running" }]);
});

it("asks in its token's name, and only the operator can approve", async () => {
  const { h, api, connect, tokenFor } = await serve({ autonomy: "approve" });
  await h.tick();
  const token = await tokenFor("assistant", "mcp");
  const { call } = await connect(token);
  expect((await call("launch_instance", { count: 1, reason })).text).toMatch(/^202 awaiting_approval/);

  const { actions } = await (await api.rest("GET", "/api/actions?actor=agent")).json();
  expect(actions).toMatchObject([{ actor: "agent:assistant", status: "awaiting_approval", reason }]);
  const approve = (headers) => api.rest("POST", `/api/actions/${actions[0].id}/approve`, {}, headers);
  expect((await approve({ authorization: `Bearer ${token}` })).status).toBe(403);
  expect((await approve({})).ok).toBe(true);
  await h.work();
  expect(h.world.rentals).toHaveLength(1);

  await api.trpc.tokens.revoke({ id: 1 });
  await expect(call("read_fleet")).rejects.toThrow();
});

it("passes the conformance scenarios that apply to a server of tools", { timeout: 120_000 }, async () => {
  const { api, tokenFor } = await serve();
  const token = await tokenFor("assistant", "mcp");
  // The conformance suite cannot send a token, so it is added here. Host and Origin pass unchanged.
  const server = await serveOnLoopback((request) => {
    request.headers.set("authorization", `Bearer ${token}`);
    return api.handle(request);
  });
  const cwd = mkdtempSync(join(tmpdir(), "fleetwarden-mcp-"));
  onTestFinished(() => {
    server.close();
    rmSync(cwd, { recursive: true });
  });

  for (const scenario of ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"]) {
    const args = ["server", "--url", `${server.origin}/api/mcp`, "--scenario", scenario];
    const { stdout } = await promisify(execFile)(join(PACKAGE_ROOT, "node_modules/.bin/conformance"), args, {
      cwd,
    });
    expect(stdout, scenario).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/);
  }
});
