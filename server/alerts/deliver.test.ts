import { describe, expect, it } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "@/server/core/clock";
import { transaction } from "@/server/db/transaction";
import { testCore } from "@/test/database";
import { describePostgres } from "@/test/postgres";
import { startReceiver } from "@/test/receiver";
import { acknowledgeAlert } from "./acknowledge";
import { deliverAlerts } from "./deliver";
import { pageDirectly } from "./direct";
import { channelHealth, sendTestAlert } from "./health";
import { recordTick } from "./heartbeat";
import { openAlerts } from "./list";
import { pruneAlerts } from "./prune";
import { clearAlert, raiseAlert, syncAlerts } from "./raise";

const DEAD = {
  key: "workers_dead",
  kind: "workers_dead",
  severity: "critical",
  title: "Every worker is dead",
  detail: "59 jobs wait.",
};

async function setUp(overrides = {}) {
  const hook = await startReceiver();
  const ctx = await testCore({ fetch, shutdown: new AbortController().signal, ...overrides });
  Object.assign(ctx.config.alerts, { webhookUrl: hook.url, webhookSecret: "a-signing-secret" });
  const heard = () => hook.requests.map(({ body }) => JSON.parse(body).type.replace("alert.", ""));
  async function deliverAfter(ms) {
    ctx.clock.advance(ms);
    await deliverAlerts(ctx);
    return heard();
  }
  return { ctx, hook, heard, deliverAfter };
}

describe("an incident", () => {
  it("is announced once, with a link, however its figures change, and once when it clears", async () => {
    const { ctx, hook, deliverAfter } = await setUp();
    for (const jobs of [59, 60, 61]) {
      await syncAlerts(ctx, "reconcile", [{ ...DEAD, detail: `${jobs} jobs wait.` }]);
      await deliverAfter(20_000);
    }
    expect(await openAlerts(ctx)).toMatchObject([{ detail: "61 jobs wait." }]);
    expect(JSON.parse(hook.requests[0].body).data.link).toBe("http://127.0.0.1:3000/demand");

    await syncAlerts(ctx, "reconcile", []);
    expect(await openAlerts(ctx)).toEqual([]);
    expect(await deliverAfter(MINUTE_MS)).toEqual(["raised", "cleared"]);
    expect(await deliverAfter(DAY_MS)).toEqual(["raised", "cleared"]);

    await raiseAlert(ctx, DEAD);
    expect(await deliverAfter(0)).toEqual(["raised", "cleared", "raised"]);
  });

  it("stays one incident while it flaps", async () => {
    const { ctx, heard, deliverAfter } = await setUp();
    for (let tick = 0; tick < 10; tick++) {
      await syncAlerts(ctx, "reconcile", tick % 2 ? [] : [DEAD]);
      await deliverAfter(20_000);
    }
    expect(heard()).toEqual(["raised"]);
    expect(await ctx.db.alert.count()).toBe(1);
  });

  it("repeats while it is critical, until it is acknowledged", async () => {
    const { ctx, hook, deliverAfter } = await setUp();
    await raiseAlert(ctx, DEAD);
    await raiseAlert(ctx, { ...DEAD, key: "credit", kind: "low_credit", severity: "warning" });
    await deliverAfter(0);
    expect(await deliverAfter(29 * MINUTE_MS)).toEqual(["raised", "raised"]);
    expect(await deliverAfter(MINUTE_MS)).toEqual(["raised", "raised", "repeated"]);

    await acknowledgeAlert(ctx, 1, "operator:night");
    await acknowledgeAlert(ctx, 1, "operator:day");
    expect(await deliverAfter(DAY_MS)).toEqual(["raised", "raised", "repeated", "acknowledged"]);
    expect(JSON.parse(hook.requests[3].body).data.acknowledged_by).toBe("operator:night");
    expect((await openAlerts(ctx))[0]).toMatchObject({ key: DEAD.key, acknowledgedBy: "operator:night" });
  });

  it("pages nobody while it is only information", async () => {
    const { ctx, deliverAfter } = await setUp();
    await raiseAlert(ctx, { ...DEAD, severity: "info" });
    await deliverAfter(HOUR_MS);
    await clearAlert(ctx, DEAD.key);
    expect(await deliverAfter(HOUR_MS)).toEqual([]);
  });

  it("pages again when it grows graver than was acknowledged, and only then", async () => {
    const { ctx, heard, deliverAfter } = await setUp();
    await raiseAlert(ctx, { ...DEAD, severity: "warning" });
    await deliverAfter(0);
    await acknowledgeAlert(ctx, 1, "operator");
    for (const severity of ["critical", "warning", "critical"]) {
      await raiseAlert(ctx, { ...DEAD, severity });
      await deliverAfter(20_000);
    }
    expect(heard()).toEqual(["raised", "acknowledged", "raised"]);
    expect((await openAlerts(ctx))[0].acknowledgedAt).toBeNull();
  });

  it("is cleared only by its own source, and is not raised by a transaction that fails", async () => {
    const { ctx } = await setUp();
    await syncAlerts(ctx, "agent", [{ ...DEAD, key: "silent", kind: "agent_silent" }]);
    await syncAlerts(ctx, "reconcile", []);
    const failing = transaction(ctx, async (tx) => {
      await raiseAlert(tx, DEAD);
      throw new Error("rolled back");
    });
    await expect(failing).rejects.toThrow("rolled back");
    expect(await openAlerts(ctx)).toMatchObject([{ key: "silent" }]);
  });

  it("ends if it is a message, when acknowledged or after a day, and only the webhook hears of that", async () => {
    const { ctx, deliverAfter } = await setUp();
    const chat = await startReceiver();
    ctx.config.alerts.slackUrl = chat.url;
    for (const key of ["a", "b"])
      await raiseAlert(ctx, { ...DEAD, key, kind: "agent_message", severity: "warning" });
    await deliverAfter(0);
    await acknowledgeAlert(ctx, 1, "operator");
    expect(await openAlerts(ctx)).toHaveLength(1);
    expect(await deliverAfter(0)).toEqual(["raised", "raised", "acknowledged", "cleared"]);
    expect((await deliverAfter(DAY_MS)).slice(4)).toEqual(["cleared"]);
    expect(await openAlerts(ctx)).toEqual([]);
    expect(chat.requests).toHaveLength(2);
  });

  it("is not reported as acknowledged if it was never announced, or is over", async () => {
    const { ctx, deliverAfter } = await setUp();
    await raiseAlert(ctx, DEAD);
    await raiseAlert(ctx, { ...DEAD, key: "quiet", severity: "info" });
    await deliverAfter(0);
    await clearAlert(ctx, DEAD.key);
    await deliverAfter(MINUTE_MS);
    for (const id of [1, 2]) await acknowledgeAlert(ctx, id, "operator");
    expect(await deliverAfter(0)).toEqual(["raised", "cleared"]);
  });

  it("is kept for as long as it stands, and 400 days more", async () => {
    const { ctx, deliverAfter } = await setUp();
    await syncAlerts(ctx, "reconcile", [DEAD, { ...DEAD, key: "other" }]);
    await clearAlert(ctx, "other");
    await deliverAfter(0);
    await deliverAfter(401 * DAY_MS);
    await pruneAlerts(ctx);
    expect(await ctx.db.alert.findMany()).toMatchObject([{ key: DEAD.key }]);
  });
});

describe("delivery", () => {
  it("waits out a channel's outage, then sends in order with the same id and no heap of reminders", async () => {
    const { ctx, hook, deliverAfter } = await setUp();
    hook.answer = (response) => response.writeHead(502).end("Bad Gateway");
    await raiseAlert(ctx, DEAD);
    for (let hour = 0; hour < 3; hour++) await deliverAfter(HOUR_MS);
    await clearAlert(ctx, DEAD.key);
    await deliverAfter(MINUTE_MS);
    expect((await channelHealth(ctx)).at(-1)).toMatchObject({
      waiting: 2,
      last: { error: "HTTP 502: Bad Gateway" },
    });

    const failed = hook.requests.splice(0);
    hook.answer = (response) => response.end();
    expect(await deliverAfter(5 * MINUTE_MS)).toEqual(["raised", "cleared"]);
    expect(hook.requests[0].headers["webhook-id"]).toBe(failed[0].headers["webhook-id"]);
    expect((await channelHealth(ctx)).at(-1)).toMatchObject({ waiting: 0, last: { error: null } });
  });

  it("is finished by the next process when one dies while sending", async () => {
    const { ctx, deliverAfter } = await setUp();
    await raiseAlert(ctx, DEAD);
    await new Promise((died) => deliverAlerts({ ...ctx, fetch: () => new Promise(() => died(null)) }));
    expect(await deliverAfter(0)).toEqual([]);
    expect(await deliverAfter(30_000)).toEqual(["raised"]);
  });

  it("heeds Retry-After, takes no redirect for success, and gives up after a day", async () => {
    const { ctx, hook, deliverAfter } = await setUp();
    await raiseAlert(ctx, { ...DEAD, severity: "warning" });
    hook.answer = (response) => response.writeHead(429, { "retry-after": "120" }).end();
    await deliverAfter(0);
    expect(await deliverAfter(119_000)).toHaveLength(1);

    hook.answer = (response) => response.writeHead(302, { location: "/sign-in" }).end();
    expect(await deliverAfter(DAY_MS)).toHaveLength(2);
    expect(await deliverAfter(DAY_MS)).toHaveLength(2);
    expect(await ctx.db.alertDelivery.findMany()).toMatchObject([{ deliveredAt: null, error: "HTTP 302" }]);
  });

  it("reaches one channel while another hangs", async () => {
    const { ctx, heard } = await setUp();
    const held = [];
    ctx.config.alerts.slackUrl = (await startReceiver((response) => held.push(response))).url;
    await raiseAlert(ctx, DEAD);
    const delivering = deliverAlerts(ctx);
    await expect.poll(() => [held.length, ...heard()], { timeout: 9_000 }).toEqual([1, "raised"]);
    held[0].end();
    await delivering;
  });

  it("can do without the database, for the alert that says it is gone", async () => {
    const { ctx, heard } = await setUp();
    await pageDirectly({ ...ctx, db: null }, { ...DEAD, kind: "storage" }, "raised");
    expect(heard()).toEqual(["raised"]);
  });

  it("tells how each channel took a test, and that there is none to test", async () => {
    const { ctx, heard } = await setUp();
    ctx.config.alerts.slackUrl = (
      await startReceiver((response) => response.writeHead(404).end("no_service"))
    ).url;
    expect(await sendTestAlert(ctx)).toEqual([
      { channel: "slack", error: "HTTP 404: no_service" },
      { channel: "webhook", error: null },
    ]);
    expect(heard()).toEqual(["test"]);
    await expect(sendTestAlert(await testCore())).rejects.toThrow("FLEETWARDEN_SLACK_URL");
  });
});

it("calls the heartbeat URL once a minute, and only while reconcile ticks", async () => {
  const { ctx, deliverAfter } = await setUp();
  const monitor = await startReceiver();
  ctx.config.alerts.heartbeatUrl = monitor.url;
  await deliverAfter(0);
  expect(monitor.requests).toHaveLength(0);

  for (let tick = 0; tick < 7; tick++) {
    await recordTick(ctx);
    await deliverAfter(20_000);
  }
  expect(monitor.requests).toHaveLength(3);
  for (let minute = 0; minute < 5; minute++) await deliverAfter(MINUTE_MS);
  expect(monitor.requests).toHaveLength(3);
});

describePostgres("replicas", (server) => {
  it("raise, announce and deliver each incident once between them", async () => {
    const { db, url } = await server.createDatabase();
    const { ctx, hook } = await setUp({ db });
    const replicas = [ctx, { ...ctx, db: (await server.connect(url)).db }];
    const standing = Array.from({ length: 8 }, (_, index) => ({ ...DEAD, key: `incident-${index}` }));
    const everywhere = (work) => Promise.all([...replicas, ...replicas, ...replicas].map(work));

    await everywhere((replica) => syncAlerts(replica, "reconcile", standing));
    await everywhere(deliverAlerts);
    const keys = hook.requests.map(({ body }) => JSON.parse(body).data.key);
    expect(keys.sort()).toEqual(standing.map(({ key }) => key));
  });
});
