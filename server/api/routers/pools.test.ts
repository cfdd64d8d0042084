import { expect, it } from "vitest";
import { testApi } from "@/test/api";
import { quickHarness } from "@/test/fleet";

const SECRET = "a-long-password";

async function apiWithBatch() {
  const h = await quickHarness();
  const { rest, trpc } = testApi(h.ctx);
  const call = async (method, path, body?, headers?) => {
    const response = await rest(method, path, body, headers);
    return { status: response.status, body: await response.json() };
  };
  const batch = { queue_names: ["Batch"], worker_env: { KEY: SECRET }, worker_command: "run", priority: 2 };
  const created = await call("PUT", "/api/pools/batch", batch);
  return { h, call, rest, trpc, created };
}

it("creates, changes, replaces and deletes a pool", async () => {
  const { call, created } = await apiWithBatch();
  const masked = { queue_names: ["Batch"], worker_env: { KEY: "[redacted]" }, worker_command: "run" };
  expect(created).toEqual({ status: 200, body: { ...masked, priority: 2 } });

  const patched = await call("PATCH", "/api/pools/batch", { priority: null, max_idle_minutes: null });
  expect(patched.body).toEqual({ ...masked, max_idle_minutes: null });
  await call("DELETE", "/api/settings/max_idle_minutes?pool=batch");
  expect((await call("GET", "/api/pools/batch")).body).toEqual(masked);
  expect((await call("GET", "/api/settings?pool=batch")).body).toMatchObject({ ...masked, min_instances: 0 });

  await call("PUT", "/api/pools/batch", { queue_names: ["Other"] });
  expect((await call("DELETE", "/api/pools/batch")).status).toBe(202);
  expect((await call("GET", "/api/pools")).body.pools).toMatchObject([
    { name: "default", deleting: false },
    { name: "batch", deleting: true, overrides: { queue_names: ["Other"] } },
  ]);
});

it("says why it refuses a change to a pool", async () => {
  const { call } = await apiWithBatch();
  for (const [method, name, body, status, words] of [
    ["PATCH", "nope", { priority: 1 }, 404, "The pools are: default, batch."],
    ["PUT", "Not_Valid", {}, 400, "cannot name a pool"],
    ["PUT", "twin", { queue_names: ["Batch"] }, 400, "would both serve"],
    ["PATCH", "batch", { paused: null }, 400, "holds for the whole fleet"],
    ["PATCH", "batch", { priorty: null }, 400, "priorty"],
    ["DELETE", "default", undefined, 409, "cannot be replaced or deleted"],
  ]) {
    const message = expect.stringContaining(words);
    expect(await call(method, `/api/pools/${name}`, body)).toMatchObject({ status, body: { message } });
  }
});

it("shows a read-only token neither a pool's secrets nor its scripts", async () => {
  const { call, rest, trpc } = await apiWithBatch();
  const { token } = await trpc.tokens.create({ name: "viewer", role: "read_only" });
  const headers = { authorization: `Bearer ${token}` };
  const fields = `/api/trpc/settings.fields?input=${encodeURIComponent('{"pool":"batch"}')}`;
  for (const path of ["/api/pools", "/api/pools/batch", "/api/settings?pool=batch", fields]) {
    const text = await (await rest("GET", path, undefined, headers)).text();
    expect(text).toContain("worker_command");
    expect(text).not.toMatch(new RegExp(`${SECRET}|"run"`));
  }
  expect((await call("DELETE", "/api/pools/batch", undefined, headers)).status).toBe(403);
});

it("refuses an unknown pool on every route that lists or sums", async () => {
  const { call, rest } = await apiWithBatch();
  const routes =
    "overview demand fleet fleet/billing actions actions.csv alerts costs costs/charges offers settings readiness rollouts";
  for (const path of ["/metrics", ...routes.split(" ").map((route) => `/api/${route}`)]) {
    expect((await rest("GET", `${path}?pool=batch`)).status, path).toBe(200);
    const refused = { status: 404, body: { code: "no_such_pool" } };
    expect(await call("GET", `${path}?pool=bacth`), path).toMatchObject(refused);
  }
});
