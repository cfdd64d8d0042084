import { beforeEach, describe, expect, it } from "vitest";
import { MINUTE_MS } from "@/server/core/clock";
import { Secrets } from "@/server/core/secrets";
import type { Instance } from "@/server/db/types";
import { newLabel, workerToken } from "@/server/instances/identity";
import { MAX_LOG_BYTES, MAX_LOG_CHUNKS, readLogs } from "@/server/instances/logs";
import { advanceRunnerIds } from "@/server/instances/runner-ids";
import { createInstances, type NewInstance } from "@/server/instances/save";
import { updateRollout } from "@/server/pools/rollout";
import { updateSettings } from "@/server/settings/update";
import { type TestCore, testCore } from "@/test/database";
import { MAX_JSON_BYTES, MAX_PUSH_BYTES } from "./body";
import { handleWorkerRequest } from "./routes";

let core: TestCore;
beforeEach(async () => {
  core = await testCore();
});

interface CallOptions {
  token?: string;
  body?: unknown;
  headers?: Record<string, string>;
  peer?: string;
}

async function call(path: string, { token, body, headers, peer = "127.0.0.1" }: CallOptions = {}) {
  const request = new Request(`http://127.0.0.1${path}`, {
    method: body === undefined ? "GET" : "POST",
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
    body:
      body === undefined || typeof body === "string" || body instanceof ReadableStream
        ? body
        : JSON.stringify(body),
    duplex: "half",
  } as RequestInit);
  const response = await handleWorkerRequest(core, request, peer);
  const text = await response.text();
  return { status: response.status, body: text.startsWith("{") ? JSON.parse(text) : text };
}

async function rental(vastId: number | null, fields: Partial<NewInstance> = {}) {
  const base = {
    vastId,
    label: newLabel(core),
    managed: true,
    state: "loading",
    dollarsPerHour: 0.5,
  } as const;
  const [created] = await createInstances(core, [{ ...base, rentedAt: core.clock.now(), ...fields }]);
  const { id, label } = created as Instance;
  const token = workerToken(core.installation, label ?? "");
  const worker = {
    id,
    label,
    token,
    uuid: "",
    async register(min_rate: number | undefined = 40) {
      const reply = await call("/register", { token, body: { label: `C.${vastId ?? 777}`, min_rate } });
      worker.uuid = reply.body.uuid;
      return reply;
    },
    post: (path: string, more = {}) => call(path, { token, body: { uuid: worker.uuid, ...more } }),
    get: (path: string) => call(`${path}?uuid=${worker.uuid}`, { token }),
    push: (body: unknown, source = "cuzk") =>
      call("/api/log-push", {
        token,
        body,
        headers: { "X-Instance-UUID": worker.uuid, "X-Log-Source": source },
      }),
    row: () => core.db.instance.findUniqueOrThrow({ where: { id } }),
    set: (data: Partial<Instance>) => core.db.instance.update({ where: { id }, data }),
    logs: async () => (await readLogs(core, id, { limit: 100_000 })).lines.map(({ text }) => text),
  };
  return worker;
}

async function registered(vastId = 123) {
  const worker = await rental(vastId);
  await worker.register();
  return worker;
}

const OK = { status: 200, body: { ok: true } };

describe("a start-up", () => {
  it("goes through its stages with the replies that existing images expect", async () => {
    const worker = await rental(123);
    const uuid = expect.stringMatching(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-8[\da-f]{3}-[\da-f]{12}$/);
    expect(await worker.register()).toEqual({ status: 200, body: { uuid, runner_id: 1 } });
    expect(await worker.post("/param-done")).toEqual(OK);
    expect((await worker.post("/bench-done", { rate: 61.5 })).body).toEqual({ ok: true, passed: true });
    expect((await worker.get("/runner-id")).body).toEqual({ runner_id: 1 });
    expect(await worker.post("/running")).toEqual(OK);

    const stages = await core.db.stateChange.findMany({ orderBy: { id: "asc" } });
    expect(stages.map(({ state }) => state)).toEqual(["loading", "parameters", "benchmark", "running"]);
    expect(await worker.row()).toMatchObject({ benchmarkJobsPerHour: 61.5, readyAt: core.clock.now() });
    expect(core.signals.nudges).toEqual(["reconcile"]);
  });

  it("moves no stage and no deadline when calls repeat", async () => {
    const worker = await rental(123);
    const calls = async (minRate: number) => [
      await worker.register(minRate),
      await worker.post("/param-done"),
      await worker.post("/bench-done", { rate: 60 }),
    ];
    const replies = await calls(40);
    const row = await worker.row();
    core.clock.advance(20 * MINUTE_MS);
    expect(await calls(1)).toEqual(replies);
    expect(await worker.row()).toEqual(row);
  });

  it("ends up running whatever the order of its calls", async () => {
    const paths = ["/running", "/bench-done", "/param-done"];
    for (const [index, order] of ["012", "021", "102", "120", "201", "210"].entries()) {
      const worker = await registered(100 + index);
      for (const step of order)
        expect((await worker.post(paths[Number(step)] ?? "", { rate: 60 })).status).toBe(200);
      await worker.register();
      expect(await worker.row(), order).toMatchObject({ state: "running", benchmarkJobsPerHour: 60 });
    }
  });

  it("may begin before vast.ai has listed the instance or told us its id", async () => {
    const worker = await rental(null, { state: "unconfirmed" });
    expect((await worker.register()).status).toBe(200);
    expect((await worker.push("hello")).status).toBe(204);
    // The id that a host claims is not trusted, since it would later decide which instance is destroyed.
    expect(await worker.row()).toMatchObject({ state: "parameters", vastId: null });
  });

  it("keeps its ids through a restart, and goes through the stages again", async () => {
    const worker = await rental(123);
    const first = await worker.register();
    await worker.post("/running");
    await worker.set({ state: "loading", readyAt: null });
    expect(await worker.register()).toEqual(first);
    expect((await worker.row()).state).toBe("parameters");
  });

  it("fails a benchmark under the minimum, judges each one afresh, and does not let a slow machine run", async () => {
    const worker = await rental(123);
    await worker.register(0);
    expect((await worker.post("/bench-done", { rate: 49.9 })).body).toEqual({ ok: true, passed: false });
    expect(core.signals.nudges).toEqual(["reconcile"]);
    expect((await worker.post("/running")).status).toBe(404);
    expect((await worker.post("/bench-done", { rate: 50 })).body.passed).toBe(true);
  });

  it("answers 404 once the instance is released, and takes its last logs until it is gone", async () => {
    const worker = await registered();
    await worker.set({ state: "destroying" });
    expect([(await worker.post("/running")).status, (await worker.register()).status]).toEqual([404, 404]);
    worker.uuid = (await worker.row()).workerUuid ?? "";
    expect((await worker.push("last words")).status).toBe(204);
    await worker.set({ state: "gone" });
    expect((await worker.push("too late")).status).toBe(404);
    expect(await worker.logs()).toEqual(["last words"]);
  });

  it("learns that it should drain, and that it need not after all", async () => {
    const worker = await registered();
    const answers = [];
    for (const state of ["running", "draining", "running"] as const) {
      await worker.set({ state });
      answers.push((await worker.get("/drain")).body);
    }
    expect(answers).toEqual([{ drain: false }, { drain: true }, { drain: false }]);
  });
});

describe("runner ids", () => {
  it("are given once each, even to calls that arrive together", async () => {
    const workers = [await rental(1), await rental(2)];
    const replies = await Promise.all([...workers, ...workers].map((worker) => worker.register()));
    const ids = replies.map(({ body }) => body.runner_id);
    expect(ids.slice(0, 2)).toEqual(ids.slice(2));
    expect(ids.slice(0, 2).sort()).toEqual([1, 2]);
  });

  it("can be moved forward, and never back", async () => {
    const next = async (vastId: number) => (await (await rental(vastId)).register()).body.runner_id;
    await advanceRunnerIds(core, 0);
    await advanceRunnerIds(core, 1);
    expect(await next(1)).toBe(2);
    await advanceRunnerIds(core, 500);
    await advanceRunnerIds(core, 30);
    expect(await next(2)).toBe(501);
  });

  it("and uuids that were taken over are kept", async () => {
    const worker = await rental(123, { workerUuid: "old-uuid", runnerId: 77 });
    expect((await worker.register()).body).toEqual({ uuid: "old-uuid", runner_id: 77 });
  });

  it("are given anew after a restore from before the registration, and the uuid still works", async () => {
    const worker = await registered();
    await core.db.registration.deleteMany();
    await worker.set({ workerUuid: null, runnerId: null, state: "loading" });
    expect(await worker.post("/running")).toEqual(OK);
    expect(await worker.row()).toMatchObject({ workerUuid: worker.uuid, runnerId: 2, state: "running" });
  });
});

describe("tokens", () => {
  const everyRoute = (label: string, uuid: string): [string, CallOptions][] => [
    ["/register", { body: { label } }],
    ["/param-done", { body: { uuid } }],
    ["/bench-done", { body: { uuid, rate: 0 } }],
    ["/running", { body: { uuid } }],
    [`/runner-id?uuid=${uuid}`, {}],
    [`/drain?uuid=${uuid}`, {}],
    ["/api/log-push", { body: "No CUDA devices available", headers: { "X-Instance-UUID": uuid } }],
  ];
  async function statuses(label: string, uuid: string, caller: CallOptions) {
    const replies = [];
    for (const [path, options] of everyRoute(label, uuid)) {
      replies.push(
        await call(path, { ...options, ...caller, headers: { ...options.headers, ...caller.headers } }),
      );
    }
    return replies.map(({ status }) => status);
  }
  const allowTokenless = () => updateSettings(core, { allow_tokenless_workers: true }, "operator");

  it("are needed on every route, and a forged one is refused", async () => {
    const worker = await registered();
    expect(await statuses("C.123", worker.uuid, {})).toEqual(Array(7).fill(401));
    await allowTokenless();
    const forged = workerToken({ secret: "a guess" }, worker.label ?? "");
    expect(await statuses("C.123", worker.uuid, { token: forged })).toEqual(Array(7).fill(401));
  });

  it("reach nothing of another worker's", async () => {
    const victim = await registered();
    const before = await victim.row();
    for (const neighbour of [await registered(124), await rental(null, { state: "unconfirmed" })]) {
      for (const label of ["C.123", victim.label ?? ""]) {
        expect(await statuses(label, victim.uuid, { token: neighbour.token })).toEqual([
          403,
          ...Array(6).fill(404),
        ]);
      }
    }
    expect(await victim.row()).toEqual(before);
    expect(await victim.logs()).toEqual([]);
  });

  it("may be left out behind a private tunnel, when the setting allows, for instances that we manage", async () => {
    await allowTokenless();
    await rental(123);
    await rental(124, { managed: false });
    const { uuid } = (await call("/register", { body: { label: "C.123" }, peer: "::ffff:10.8.0.2" })).body;
    expect((await call("/running", { body: { uuid }, peer: "::1" })).body).toEqual({ ok: true });
    for (const label of ["C.124", "C.999", "C.99999999999"]) {
      expect((await call("/register", { body: { label } })).status, label).toBe(404);
    }
    const outsiders = [
      { peer: "203.0.113.7" },
      { headers: { "X-Forwarded-For": "203.0.113.7" } },
      { headers: { Origin: "https://a.example" } },
    ];
    for (const outsider of outsiders)
      expect(await statuses("C.123", uuid, outsider)).toEqual(Array(7).fill(401));
  });

  it("may not be left out for a worker that has shown its own", async () => {
    await allowTokenless();
    const worker = await registered();
    expect(await statuses("C.123", worker.uuid, {})).toEqual(Array(7).fill(401));
  });
});

describe("bad requests", () => {
  it("get an error that names the cause", async () => {
    const { token, uuid } = await registered();
    const error = async (path: string, body?: unknown) => {
      const reply = await call(path, { token, body });
      return `${reply.status} ${reply.body.error ?? reply.body}`;
    };
    expect(await error("/register", "{")).toBe("400 The body is not JSON.");
    expect(await error("/register", {})).toMatch(/^400 label: /);
    expect(await error("/register", { label: "C.1\0" })).toMatch(/^400 label: /);
    expect(await error("/bench-done", { uuid, rate: "fast" })).toMatch(/^400 rate: /);
    expect(await error("/bench-done", `{"uuid":"${uuid}","rate":1e999}`)).toMatch(/^400 rate: /);
    expect(await error("/runner-id")).toMatch(/^400 uuid: /);
    expect(await error("/api/log-push", "a line")).toMatch(/^400 X-Instance-UUID: /);
    expect(await error("/param-done", { uuid: "unheard-of" })).toBe("404 Unknown uuid.");
    expect(await error("/register", " ".repeat(MAX_JSON_BYTES + 1))).toBe("413 The body may have 16 KiB.");
    expect(await error("/register")).toBe("405 method not allowed\n");
  });

  it("find nothing else on the listener", async () => {
    const { token } = await registered();
    for (const path of ["/", "/status", "/kill", "/api/fleet", "/api/health", "/metrics"]) {
      expect((await call(path, { token })).status, path).toBe(404);
    }
  });
});

describe("pushed logs", () => {
  it("are stored as plain text without secrets", async () => {
    const worker = await registered();
    core.secrets.add("the-tunnel-secret");
    await worker.push(
      `\uFEFFone\r\n\u001b[31mtwo\u001b[0m\0\n10%\r20%\n\nusing the-tunnel-secret and ${worker.token}\n`,
      "<b>saved:x",
    );
    const { lines, sources } = await readLogs(core, worker.id, { limit: 10 });
    expect(lines.map(({ text }) => text)).toEqual([
      "one",
      "two",
      "10%",
      "20%",
      "using [redacted] and [redacted]",
    ]);
    expect(sources).toEqual(["_b_saved_x"]);
  });

  it("lose a password that has been rotated since, on a replica that has never ticked", async () => {
    const worker = await registered();
    await updateSettings(core, { worker_image: "a:1", worker_env: { KEY: "first-password" } }, "operator");
    await updateRollout(core);
    await updateSettings(core, { worker_env: { KEY: "second-password" } }, "operator");
    core.secrets = new Secrets();
    await worker.push("login with first-password failed");
    expect(await worker.logs()).toEqual(["login with [redacted] failed"]);
  });

  it("lose the secrets that a traced script prints, on a replica that has not read the settings yet", async () => {
    const worker = await registered();
    await updateSettings(core, { worker_env: { TUNNEL: "the-tunnel-secret" } }, "operator");
    core.secrets = new Secrets();
    const traced = [
      ["+ tunnel up ", "the-tunnel-secret"],
      ["+ curio run --db-password ", "hunter2-hunter2"],
      ["+ FULLNODE_API_INFO=", "eyJhbGciOiJIUzI1NiJ9.eyJBbGxvdyI6WyJhZG1pbiJdfQ.c2lnbmF0dXJl"],
      ["> Authorization: Basic ", "Y3VyaW86aHVudGVyMg=="],
    ];
    await worker.push(traced.map((parts) => parts.join("")).join("\n"));
    expect(await worker.logs()).toEqual(traced.map(([before]) => `${before}[redacted]`));
  });

  it("are cut at 256 KiB, at the end of a line, however long the body goes on", async () => {
    const worker = await registered();
    const line = `${"x".repeat(999)}\n`;
    const endless = new ReadableStream({ pull: (stream) => stream.enqueue(new TextEncoder().encode(line)) });
    expect((await worker.push(endless)).status).toBe(204);
    expect(await worker.logs()).toEqual(Array(Math.floor(MAX_PUSH_BYTES / 1_000)).fill(line.trim()));
  });

  it("keep the newest lines within a bound on bytes and on pushes, and take no room from a neighbour", async () => {
    const [chatty, quiet] = [await registered(1), await registered(2)];
    await quiet.push("mine");
    const old = { instanceId: chatty.id, source: "cuzk", text: "old", bytes: 3, at: core.clock.now() };
    await core.db.logChunk.createMany({ data: Array(MAX_LOG_CHUNKS).fill(old) });
    await chatty.push("one more");
    expect(await chatty.logs()).toHaveLength(MAX_LOG_CHUNKS);

    for (let push = 0; push < 10; push++) await chatty.push(`${push} ${"x".repeat(997)}\n`.repeat(250));
    const kept = await chatty.logs();
    expect(kept.join("\n").length).toBeLessThanOrEqual(MAX_LOG_BYTES);
    expect([kept[0]?.[0], kept.at(-1)?.[0]]).toEqual(["2", "9"]);
    expect(await quiet.logs()).toEqual(["mine"]);
  });

  it("are searched as plain text, by source, from the end", async () => {
    const worker = await registered();
    await worker.push("100% done\n100 parts\nAll 100% DONE", "setup");
    await worker.push("100% done too", "cuzk");
    const found = await readLogs(core, worker.id, { search: "100% d", source: "setup", limit: 1 });
    expect(found).toMatchObject({
      lines: [{ text: "All 100% DONE" }],
      matches: 2,
      sources: ["cuzk", "setup"],
    });
  });
});
