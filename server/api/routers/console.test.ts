import { parse } from "csv-parse/sync";
import { describe, expect, it } from "vitest";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";
import { testApi } from "@/test/api";
import { createHarness, type HarnessOptions, scripts } from "@/test/harness";

const QUICK = {
  world: { startupMinutes: 4 },
  settings: { startup_minutes: 4, max_instances: 2, wait_target_minutes: 10 },
};

async function open(options: HarnessOptions = {}) {
  const h = await createHarness({
    ...options,
    world: { ...QUICK.world, ...options.world },
    settings: { ...QUICK.settings, ...options.settings },
  });
  const api = testApi(h.ctx);

  async function call(method: string, path: string, body?: unknown) {
    const response = await api.rest(method, path, body);
    return { status: response.status, body: await response.json() };
  }

  return {
    h,
    ...api,
    call,
    get: async (path: string) => (await call("GET", path)).body,
    post: (path: string, body?: unknown) => call("POST", path, body),
  };
}

/** Two machines at work on a long queue. */
async function working() {
  const opened = await open();
  const { h } = opened;
  h.world.addJobs(200);
  await h.runUntil(async () => (await h.instances()).filter((each) => each.jobsHeld).length === 2, 20);
  return { ...opened, vastId: h.world.rentals[0].id };
}

describe("/api/settings", () => {
  it("is one flat object, and a patch changes only its own keys and records who sent it", async () => {
    const { call, get, trpc } = await open();
    const before = await get("/api/settings");
    expect(Object.keys(before).sort()).toEqual(Object.keys(DEFAULT_SETTINGS).sort());

    const patched = await call("PATCH", "/api/settings", { max_dollars_per_day: 40, tick_seconds: 1.5 });
    expect(patched).toEqual({ status: 200, body: { ...before, max_dollars_per_day: 40, tick_seconds: 1.5 } });
    expect(await get("/api/settings")).toEqual(patched.body);
    expect(await trpc.settings.changes()).toContainEqual(
      expect.objectContaining({ key: "max_dollars_per_day", before: null, after: 40, actor: "operator" }),
    );
  });

  it("refuses a whole patch for one fault, and names each", async () => {
    const { call, get } = await open();
    const { status, body } = await call("PATCH", "/api/settings", {
      paused: true,
      max_instances: -1,
      pasued: true,
    });
    expect(status).toBe(400);
    expect(body.message).toMatch(/^max_instances: .*; pasued: there is no such setting$/);
    expect((await get("/api/settings")).paused).toBe(false);
  });

  it("shows no secret, and takes its own reply back without losing one", async () => {
    const secret = "a-planted-database-password";
    const { h, call, get, trpc } = await open({ settings: { worker_env: { PASSWORD: secret } } });
    const exported = await get("/api/settings");
    const patched = await call("PATCH", "/api/settings", exported);
    expect(patched.status).toBe(200);
    expect(JSON.stringify([exported, patched, await trpc.settings.changes()])).not.toContain(secret);
    expect((await h.db.setting.findUnique({ where: { key: "worker_env" } })).value).toEqual({
      PASSWORD: secret,
    });
  });
});

describe("/api/demand", () => {
  it("is unknown, not zero, before the first reading", async () => {
    const { get } = await open();
    expect(await get("/api/demand")).toMatchObject({
      pending: null,
      running: null,
      alive_workers: null,
      demand_queued: null,
      workers_dead: null,
      stale: true,
      observed_at: null,
    });
  });

  it("raises its flags for waiting work, and keeps the last good figures when a reading fails", async () => {
    const { h, get, trpc } = await open({ settings: { paused: true } });
    h.world.addJobs(59);
    await h.tick();
    const good = await get("/api/demand");
    expect(good).toMatchObject({
      pending: 59,
      running: 0,
      alive_workers: 0,
      demand_queued: true,
      workers_dead: true,
      active: false,
      stale: false,
      queue: expect.any(Array),
      pipeline: expect.any(Array),
      throughput: { completed_last_15m: 0 },
    });

    h.network.intercept("demand", scripts.badGateway);
    await h.tick();
    expect(await get("/api/demand")).toEqual({ ...good, stale: true, error: expect.stringContaining("502") });
    expect((await trpc.overview.banner()).stale).toEqual([
      { source: "demand", error: expect.stringContaining("502") },
    ]);
  });
});

describe("/api/overview", () => {
  it("holds each type of job to its own wait target, and proofshare to none", async () => {
    const settings = { autonomy: "observe", wait_target_minutes_by_type: { Slow: 600 } };
    const { h, get } = await open({ settings });
    const waiting = { pending: 1, oldest_pending_seconds: 3 * 3_600 };
    const queue = { Slow: waiting, Shared: { ...waiting, follows_capacity: true } };
    const reply = { ...waiting, pending: 2, workers: [{ id: "mine", running: 1 }], queue };
    h.network.intercept("demand", scripts.reply(200, reply));
    await h.tick();
    expect(await get("/api/overview")).toMatchObject({ headline: { tone: "good" }, missed_target: null });

    await h.set({ wait_target_minutes_by_type: { Slow: 30 } });
    expect(await get("/api/overview")).toMatchObject({
      headline: { tone: "warn" },
      missed_target: { waited_minutes: 180, target_minutes: 30 },
    });
  });

  it("lists what needs the operator, gravest first, from a missing image on", async () => {
    const { h, get } = await open({
      settings: { worker_image: null, autonomy: "approve", wait_target_minutes: 60 },
    });
    const needs = async () => (await get("/api/overview")).needs.map(({ level, path }) => `${level} ${path}`);
    h.world.addJobs(5);
    await h.tick();
    expect(await needs()).toEqual(["warning /go-live"]);

    h.world.addForeignInstance("theirs");
    await h.set({ worker_image: "acme/prover:1" });
    await h.tick();
    await h.tick(120);
    expect(await needs()).toEqual(["approval /approvals", "info /fleet"]);
  });

  it("reads a cold start as machines on their way, and a killed fleet as trouble", async () => {
    const { h, get } = await open({
      world: { startupMinutes: 20 },
      settings: { startup_minutes: 20, max_instances: 3 },
    });
    h.world.addJobs(590);
    await h.tick();
    expect((await get("/api/overview")).headline).toEqual({
      tone: "info",
      text: "590 jobs wait; 3 machines are starting, first due in 20 min.",
    });

    await h.runUntil(async () => (await get("/api/demand")).running === 3, 60, 300);
    await h.tick(300);
    const serving = await get("/api/overview");
    expect(serving.dollars_per_hour).toBe((await get("/api/fleet")).dollars_per_hour);
    expect(serving.credit_hours).toBeCloseTo(serving.credit_dollars / serving.dollars_per_hour);
    const spend = await h.db.spend.aggregate({ _sum: { jobs: true } });
    expect(serving.dollars_per_job).toBeCloseTo(serving.dollars_today / spend._sum.jobs);

    await h.set({ paused: true });
    h.world.killWorkers();
    await h.runUntil(async () => (await get("/api/demand")).workers_dead, 10);
    expect((await get("/api/overview")).headline).toMatchObject({
      tone: "bad",
      text: expect.stringContaining("3 workers have gone silent"),
    });
  });
});

describe("/api/fleet", () => {
  it("shows a foreign instance, and counts and touches it only once it is adopted", async () => {
    const { h, get, post } = await open({ settings: { paused: true } });
    const { id } = h.world.addForeignInstance("theirs");
    await h.tick();
    const fleet = await get("/api/fleet");
    expect(fleet).toMatchObject({
      instances: [{ vast_id: id, label: "theirs", managed: false }],
      dollars_per_hour: 0,
    });
    expect((await post(`/api/instances/${id}/destroy`, { force: true })).status).toBeOneOf([403, 409]);

    expect(await post(`/api/instances/${id}/adopt`)).toEqual({ status: 200, body: { ssh_key_error: null } });
    expect((await get("/api/fleet")).dollars_per_hour).toBeCloseTo(fleet.instances[0].dollars_per_hour, 5);
  });

  it("answers 428 without a fresh diagnosis, and 202 with one", async () => {
    const { post, get, vastId } = await working();
    for (const kind of ["stop", "reboot", "destroy"]) {
      expect(await post(`/api/instances/${vastId}/${kind}`)).toEqual({
        status: 428,
        body: { code: "diagnosis_required", message: expect.any(String) },
      });
    }

    await post(`/api/instances/${vastId}/diagnose`);
    expect((await post(`/api/instances/${vastId}/destroy`, { reason: "Too slow" })).status).toBe(202);
    expect((await get("/api/actions")).actions[0]).toMatchObject({
      actor: "operator",
      vast_id: vastId,
      reason: "Too slow",
      summary: `Drain instance ${vastId}, then destroy it`,
    });
    expect((await get("/api/fleet")).instances[0]).toMatchObject({
      state: "draining",
      diagnosis: { finding: "healthy" },
    });
  });

  it("stops, starts, reboots and destroys when forced", async () => {
    const { h, post, trpc, vastId } = await working();
    await h.set({ paused: true });
    for (const kind of ["stop", "start", "reboot", "destroy"] as const) {
      expect(await post(`/api/instances/${vastId}/${kind}`, { force: true })).toMatchObject({ status: 202 });
      await h.run(2);
      expect(h.network.callsTo(kind).map((call) => call.id)).toEqual([vastId]);
    }
    expect(await trpc.fleet.past()).toMatchObject([{ vast_id: vastId, state: "gone", dollars_per_hour: 0 }]);
  });

  it("answers 404 for an id that it does not know, however large, and 400 for one that is no number", async () => {
    const { post } = await open();
    expect((await post("/api/instances/99999999999/stop")).body.code).toBe("no_such_instance");
    expect(await post("/api/instances/abc/stop")).toMatchObject({
      status: 400,
      body: { message: expect.stringMatching(/^vast_id/) },
    });
  });
});

describe("/api/actions", () => {
  async function proposed() {
    const opened = await open({ settings: { autonomy: "approve" } });
    opened.h.world.addJobs(200);
    await opened.h.tick();
    const [action] = (await opened.get("/api/actions")).actions;
    expect(action).toMatchObject({
      kind: "rent",
      actor: "planner",
      status: "awaiting_approval",
      vast_id: null,
    });
    return { ...opened, id: action.id };
  }

  it("carries out an approved request once", async () => {
    const { h, post, trpc, id } = await proposed();
    expect(await trpc.actions.approvals()).toMatchObject({
      waiting: [{ id, summary: "Rent 2 machines" }],
      decided: [],
    });
    expect((await post(`/api/actions/${id}/approve`)).status).toBe(200);
    expect((await post(`/api/actions/${id}/approve`)).status).toBe(409);
    await h.tick();
    expect(h.world.rentals).toHaveLength(2);
    expect(await trpc.actions.approvals()).toMatchObject({
      waiting: [],
      decided: [{ id, decided_by: "operator" }],
    });
  });

  it("keeps the note of a rejection as plain text", async () => {
    const { h, post, id } = await proposed();
    const { body } = await post(`/api/actions/${id}/reject`, { note: " Not\u0000 tonight\u001b[31m " });
    expect(body).toMatchObject({ status: "rejected", note: "Not tonight" });
    await h.tick();
    expect(h.world.rentals).toEqual([]);
  });

  it("offers no request that has run out", async () => {
    const { h, trpc } = await proposed();
    h.clock.advance(61 * 60_000);
    expect((await trpc.actions.approvals()).waiting).toEqual([]);
    expect((await trpc.overview.banner()).approvals_waiting).toBe(0);
  });

  it("shows what would have been done under observe", async () => {
    const { h, get } = await open({ settings: { autonomy: "observe" } });
    h.world.addJobs(200);
    await h.run(3);
    expect((await get("/api/actions?status=observed")).actions).toMatchObject([
      { summary: "Rent 2 machines", count: 3 },
    ]);
    expect(h.world.rentals).toEqual([]);
  });

  async function withLedger(rows: object[]) {
    const opened = await open();
    const now = opened.h.clock.now();
    const row = {
      kind: "stop",
      status: "done",
      actor: "planner",
      reason: "",
      args: {},
      evidence: {},
      createdAt: now,
      updatedAt: now,
    } as const;
    await opened.h.db.action.createMany({ data: rows.map((fields) => ({ ...row, ...fields })) });
    const ids = async (query: string) =>
      (await opened.get(`/api/actions?${query}`)).actions.map(({ id }) => id);
    return { ...opened, ids };
  }

  it("filters and pages, newest first, and takes a search for text and not for a pattern", async () => {
    const { get, ids } = await withLedger([
      { reason: "100% idle", vastId: 9001 },
      { reason: "1000 jobs", actor: "operator:night", kind: "reboot" },
      { actor: "operator", status: "refused", outcome: "Over the CAP", note: "Zürich" },
    ]);
    expect(await ids("")).toEqual([3, 2, 1]);
    expect(await ids("actor=operator")).toEqual([3, 2]);
    expect(await ids("actor=operator&kind=reboot")).toEqual([2]);
    expect(await ids("vast_id=9001")).toEqual([1]);
    for (const [search, found] of Object.entries({
      "100%": [1],
      cap: [3],
      zürich: [3],
      "9001": [1],
      _: [],
      "\\": [],
      "cap\u0000": [3],
    })) {
      expect(await ids(`search=${encodeURIComponent(search)}`)).toEqual(found);
    }
    expect((await get("/api/actions?limit=2")).next_before).toBe(2);
    expect(await get("/api/actions?limit=2&before=2")).toMatchObject({
      actions: [{ id: 1 }],
      next_before: null,
    });
  });

  it("exports every row that passes the filter, with text as text", async () => {
    const { rest } = await withLedger([
      ...Array.from({ length: 1_001 }, () => ({ reason: "=1+1", dollarsPerHour: -0.5 })),
      { status: "failed" },
    ]);
    const rows = parse(await (await rest("GET", "/api/actions.csv?status=done")).text(), { columns: true });
    expect(rows.map((row) => Number(row.id))).toEqual(
      Array.from({ length: 1_001 }, (_, index) => 1_001 - index),
    );
    expect(rows[1_000]).toMatchObject({ reason: "'=1+1", dollars_per_hour: "-0.5" });
    expect((await rest("GET", "/api/actions.csv?status=finished")).status).toBe(400);
  });
});

describe("/api/offers", () => {
  it("ranks a search, shows what each clause removes, and searches only when asked", async () => {
    const { h, get, post } = await open({ settings: { offer_filter: "dph<=0.6" } });
    expect(await get("/api/offers")).toMatchObject({ offers: [], survey: null });
    expect(h.network.callsTo("search")).toEqual([]);

    const { offers, survey } = (await post("/api/offers/search")).body;
    const costs = offers.map((offer) => offer.dollars_per_job);
    expect(costs.length).toBeGreaterThan(1);
    expect(costs).toEqual(costs.toSorted((a, b) => a - b));
    expect(survey.removed).toContainEqual({ by: "dph<=0.6", offers: expect.any(Number) });

    await h.clock.sleep(60_000);
    await post("/api/offers/search");
    expect(h.network.callsTo("search")).toHaveLength(3);
  });

  it("says why searches have paused", async () => {
    const { h, post } = await open();
    h.network.intercept("search", scripts.searchQuotaExceeded(6 * 3_600));
    const { body } = await post("/api/offers/search");
    expect(body.error).toMatch(/quota/i);
    expect(Date.parse(body.paused_until) - h.clock.now().getTime()).toBe(6 * 3_600_000);
  });

  it("rents the very offer that was chosen, and remembers its host", async () => {
    const { h, post, trpc } = await open();
    await h.tick();
    const offer = (await post("/api/offers/search")).body.offers[2];
    const rent = (limit: number) => post(`/api/offers/${offer.id}/rent`, { max_dollars_per_hour: limit });
    expect((await rent(offer.dollars_per_hour / 2)).body.code).toBe("no_offers");
    expect((await rent(offer.dollars_per_hour)).status).toBe(202);

    await h.runUntil(async () => (await h.instances())[0].state === "running", 20);
    expect(h.network.callsTo("create").map((call) => call.id)).toEqual([offer.id]);
    const [record, ...others] = await trpc.offers.hosts();
    expect(others).toEqual([]);
    expect(record).toMatchObject({ host_id: offer.host_id, rentals: 1, duds: 0, dollars_per_job: null });
    expect(record.startup_minutes).toBeGreaterThan(2);
  });

  it("leaves out a banned host until its ban is lifted", async () => {
    const { call, get, post } = await open();
    const { host_id } = (await post("/api/offers/search")).body.offers[0];
    const hosts = async () => (await get("/api/offers")).offers.map((offer) => offer.host_id);

    const banned = await call("PUT", `/api/bans/${host_id}`, { hours: 2, reason: "Slow disk" });
    expect(banned.body.bans).toMatchObject([{ host_id, reason: "Slow disk", actor: "operator" }]);
    expect(await hosts()).not.toContain(host_id);
    expect((await call("DELETE", `/api/bans/${host_id}`)).body).toEqual({ bans: [] });
    expect(await hosts()).toContain(host_id);
  });
});

describe("/api/sandbox", () => {
  const SANDBOX = "http://127.0.0.1:7";

  it("passes its controls on", async () => {
    const { h, post } = await open({ config: { mode: "sandbox", sandboxUrl: `${SANDBOX}/control` } });
    const calls: string[] = [];
    h.network.mount(SANDBOX, async (request) => {
      calls.push(`${request.url} ${await request.text()}`);
      return Response.json({});
    });
    await post("/api/sandbox/work", { jobs: 12 });
    await post("/api/sandbox/kill-workers");
    expect(calls).toEqual([`${SANDBOX}/control/work {"jobs":12}`, `${SANDBOX}/control/kill-workers {}`]);
  });

  it("is absent in live mode", async () => {
    const { post } = await open({ config: { mode: "live", sandboxUrl: null } });
    expect(await post("/api/sandbox/kill-workers")).toMatchObject({
      status: 404,
      body: { code: "not_a_sandbox" },
    });
  });
});
