import { beforeEach, describe, expect, it } from "vitest";
import { testApi } from "@/test/api";
import { createHarness, type Harness, scripts } from "@/test/harness";
import { MAX_BODY_BYTES } from "./body";
import { PROCEDURES } from "./procedures";
import { ROUTES } from "./routes";

let h: Harness;
let api: ReturnType<typeof testApi>;

beforeEach(async () => {
  h = await createHarness({ world: { startupMinutes: 2 } });
  api = testApi(h.ctx);
});

async function answer(...call: Parameters<typeof api.rest>) {
  const response = await api.rest(...call);
  return { status: response.status, ...(await response.json()) };
}

async function rentOne() {
  await h.set({ min_instances: 1 });
  await h.run(5);
  return h.world.rentals[0].id;
}

describe("REST", () => {
  it("takes a POST with no body, and passes on the gate's refusal as tRPC does", async () => {
    const id = await rentOne();
    const refusal = { status: 428, code: "diagnosis_required" };
    expect(await answer("POST", `/api/instances/${id}/destroy`)).toMatchObject(refusal);
    expect(await answer("POST", "/api/trpc/fleet.destroy", { vast_id: id })).toMatchObject({
      status: 428,
      error: { data: { code: refusal.code, httpStatus: 428 } },
    });
  });

  it("answers 202, and names the token in the ledger", async () => {
    const id = await rentOne();
    const { token } = await api.trpc.tokens.create({ name: "night shift", role: "operator" });
    const headers = { authorization: `Bearer ${token}` };
    expect((await api.rest("POST", `/api/instances/${id}/destroy`, { force: true }, headers)).status).toBe(
      202,
    );
    const { actions } = await answer("GET", "/api/actions");
    expect(actions[0]).toMatchObject({ kind: "destroy", vast_id: id, actor: "operator:night shift" });
  });

  it("acts on the instance in the path, whatever the body says", async () => {
    const id = await rentOne();
    expect(await answer("POST", "/api/instances/1/destroy", { vast_id: id, force: true })).toMatchObject({
      status: 404,
    });
  });

  it("reads JSON under any content type, with a byte-order mark and Windows line ends", async () => {
    const headers = { "content-type": "application/x-www-form-urlencoded" };
    const reply = await answer("PATCH", "/api/settings", '\ufeff{\r\n "max_instances": 3\r\n}\r\n', headers);
    expect(reply).toMatchObject({ status: 200, max_instances: 3 });
  });

  it.each([
    ["PATCH", "/api/settings", '{"max_instances": 3,}', 400, "invalid_json", /position 20/],
    ["PATCH", "/api/settings", "[]", 400, "invalid_json", /object/],
    ["POST", "/api/instances/abc/stop", undefined, 400, "invalid_input", /^vast_id: /],
    ["POST", "/api/instances/%E0%00/stop", undefined, 400, "invalid_input", /^vast_id: /],
    ["POST", "/api/instances/1/stop", { force: "yes" }, 400, "invalid_input", /^force: /],
    ["POST", "/api/tokens/99999999999/revoke", undefined, 400, "invalid_input", /^id: /],
    ["GET", "/api/nothing", undefined, 404, "not_found", /openapi/],
    ["DELETE", "/api/settings", undefined, 405, "method_not_allowed", /GET or PATCH/],
  ])("says what is wrong with %s %s %o", async (method, path, body, status, code, message) => {
    expect(await answer(method, path, body)).toEqual({
      status,
      code,
      message: expect.stringMatching(message),
    });
  });

  it("stops reading an endless body at the limit", async () => {
    let sentBytes = 0;
    const body = new ReadableStream({
      pull(stream) {
        sentBytes += 65_536;
        stream.enqueue(new Uint8Array(65_536));
      },
    });
    const request = new Request("http://localhost/api/sign-in", {
      method: "POST",
      headers: { host: "localhost" },
      body,
      duplex: "half",
    });
    expect((await api.handle(request)).status).toBe(413);
    expect(sentBytes).toBeLessThan(2 * MAX_BODY_BYTES);
  });

  it("logs an unexpected error, and tells the caller nothing of it", async () => {
    const logged = [];
    const db = { token: { findMany: () => Promise.reject(new Error("the innards")) } };
    api = testApi({ ...h.ctx, db, log: { error: ({ err }) => logged.push(err.message) } });
    for (const path of ["/api/tokens", "/api/trpc/tokens.list"]) {
      const response = await api.rest("GET", path);
      expect(response.status).toBe(500);
      expect(await response.text()).not.toMatch(/innards|stack/);
    }
    expect(logged).toEqual(["the innards", "the innards"]);
  });
});

describe("named tokens", () => {
  it("are stored as hashes, and stop working when revoked, sessions too", async () => {
    const { status, token } = await answer("POST", "/api/tokens", { name: "grafana", role: "read_only" });
    expect(status).toBe(201);
    expect(JSON.stringify(await h.db.token.findMany())).not.toContain(token.slice(4));

    const bearer = { authorization: `Bearer ${token}` };
    const signedIn = await api.rest("POST", "/api/sign-in", { token });
    const session = { authorization: null, cookie: signedIn.headers.get("set-cookie").split(";")[0] };
    for (const headers of [bearer, session]) {
      expect(await answer("GET", "/api/session", undefined, headers)).toMatchObject({
        actor: "operator:grafana",
        role: "read_only",
      });
    }

    const now = h.clock.now().toISOString();
    expect(await answer("POST", "/api/tokens/1/revoke")).toMatchObject({
      last_used_at: now,
      revoked_at: now,
    });
    for (const headers of [bearer, session]) {
      expect(await answer("GET", "/api/session", undefined, headers)).toMatchObject({ status: 401 });
    }
  });

  it("have plain names that are never used twice", async () => {
    const create = (name: string) => answer("POST", "/api/tokens", { name, role: "operator" });
    await create("ci");
    await api.trpc.tokens.revoke({ id: 1 });
    expect(await create(" ci ")).toMatchObject({ status: 409, code: "name_taken" });
    for (const name of ["", "=cmd()", "a\u0000", "<b>", "x".repeat(41)]) {
      expect(await create(name)).toMatchObject({ status: 400, code: "invalid_input" });
    }
  });
});

describe("the live stream", () => {
  async function open(token: string) {
    const listeners = new Set<() => void>();
    const onChange = (listener: () => void) => {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    };
    const headers = { authorization: `Bearer ${token}` };
    const response = await testApi(h.ctx, { onChange }).rest(
      "GET",
      "/api/trpc/system.changed",
      undefined,
      headers,
    );
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    const readUntil = async (wanted: string) => {
      for (let text = ""; !text.includes(wanted); ) {
        const { done, value } = await reader.read();
        if (done) throw new Error(`The stream ended without ${wanted}`);
        text += value;
      }
    };
    return { listeners, readUntil, change: () => [...listeners].map((listener) => listener()) };
  }

  it("speaks at once and after each change, and ends when its token is revoked", async () => {
    const stream = await open((await api.trpc.tokens.create({ name: "wall", role: "read_only" })).token);
    await stream.readUntil('"at"');
    stream.change();
    await stream.readUntil('"at"');

    await api.trpc.tokens.revoke({ id: 1 });
    stream.change();
    await stream.readUntil('"unauthorized"');
    expect(stream.listeners.size).toBe(0);
  });
});

describe("/metrics", () => {
  async function scrape() {
    const response = await api.rest("GET", "/metrics");
    expect(response.headers.get("content-type")).toMatch(/^text\/plain; version=0\.0\.4/);
    const samples = (await response.text()).matchAll(/^fleetwarden_(\S+) (\S+)$/gm);
    return Object.fromEntries([...samples].map(([, name, value]) => [name, Number(value)]));
  }

  it("leaves out what is unknown, and then follows the queue and the fleet", async () => {
    const before = await scrape();
    expect(before).toMatchObject({ dollars_per_hour: 0, 'instances{state="running"}': 0 });
    expect(before).not.toHaveProperty("workers_dead");
    expect(before).not.toHaveProperty("jobs_pending");

    h.world.addJobs(59);
    await h.tick();
    const after = await scrape();
    expect(after).toMatchObject({ workers_dead: 1, jobs_pending: 59, demand_stale: 0, listing_stale: 0 });
    expect(after.dollars_per_hour).toBeCloseTo((await answer("GET", "/api/fleet")).dollars_per_hour);
    expect(after.dollars_per_hour).toBeGreaterThan(0);

    h.network.intercept("demand", scripts.badGateway);
    await h.tick();
    expect(await scrape()).toMatchObject({ demand_stale: 1, jobs_pending: 59 });
  });
});

describe("the OpenAPI document", () => {
  it("has every route, with its parameters, status and token", async () => {
    const { paths } = await answer("GET", "/api/openapi.json");
    for (const { method, path } of ROUTES) {
      const { parameters = [] } = paths[path][method.toLowerCase()];
      const inPath = parameters.filter((parameter) => parameter.in === "path" && parameter.required);
      expect(
        inPath.map(({ name }) => `{${name}}`),
        path,
      ).toEqual(path.match(/\{\w+\}/g) ?? []);
    }
    expect(paths["/api/health"].get.security).toEqual([]);
    expect(paths["/api/instances/{vast_id}/stop"].post).toMatchObject({
      security: [{ token: [] }],
      requestBody: {
        required: false,
        content: { "application/json": { schema: { properties: { force: { type: ["boolean", "null"] } } } } },
      },
      responses: { 202: expect.anything() },
    });
  });

  it("can describe every reply, and refers to nothing that it lacks", async () => {
    expect(PROCEDURES.filter(({ rest, output }) => rest && !output).map(({ name }) => name)).toEqual([]);
    const text = await (await api.rest("GET", "/api/openapi.json")).text();
    expect([...new Set(text.match(/"\$ref":"[^"]+"/g))]).toEqual(['"$ref":"#/components/schemas/Error"']);
  });

  it("agrees with the procedures on what reads and what changes", () => {
    const isMismatched = ({ rest, type }) => rest && (rest.method === "GET") !== (type === "query");
    expect(PROCEDURES.filter(isMismatched).map(({ name }) => name)).toEqual([]);
    const routes = ROUTES.map(({ method, path }) => `${method} ${path}`);
    expect(routes).toEqual([...new Set(routes)]);
  });
});
