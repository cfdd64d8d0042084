import { expect, it, onTestFinished } from "vitest";
import { requestAction } from "@/server/actions/gate";
import { HOUR_MS } from "@/server/core/clock";
import { createHarness } from "@/test/harness";
import { EVENT_KEY, execution, SIGNING_KEY, signedCall, startStandIn } from "@/test/inngest-server";
import { createInngestDriver } from "./driver";

const ACTION_URL = "http://127.0.0.1:3000/api/inngest?fnId=fleetwarden-perform-action&stepId=step";

async function setUp(options = {}) {
  const h = await createHarness();
  const server = await startStandIn();
  onTestFinished(() => server.close());
  const keys = { eventKey: EVENT_KEY, signingKey: SIGNING_KEY };
  const driver = createInngestDriver(
    { ...h.ctx, fetch },
    { dev: false, baseUrl: server.url, ...keys, ...options },
  );
  return { h, server, ...driver };
}

async function pendingRental(h) {
  await h.tick();
  const { actions } = await requestAction(
    h.ctx,
    { kind: "rent", count: 1 },
    { actor: "operator", reason: "test" },
  );
  return execution({ name: "fleetwarden/action.due", data: { id: actions[0].id, lane: "rent" } });
}

it("registers functions whose flow control is safe", async () => {
  const { server, remote } = await setUp();
  await remote.register();
  expect(server.registration.url).toBe("http://127.0.0.1:3000/api/inngest");

  const { functions } = server.registration;
  const oneAgent = { scope: "env", key: '"fleetwarden-agent"', limit: 1 };
  const byLane = { key: "event.data.lane", limit: 4 };
  expect(functions).toMatchObject([
    {
      id: "fleetwarden-perform-action",
      triggers: [{ event: "fleetwarden/action.due" }],
      concurrency: byLane,
    },
    { id: "fleetwarden-diagnose", triggers: [{ event: "fleetwarden/diagnosis.due" }] },
    { triggers: [{ cron: "*/5 * * * *" }], concurrency: oneAgent },
    { triggers: [{ event: "fleetwarden/agent.due" }], concurrency: oneAgent, debounce: { period: "1s" } },
  ]);
  for (const fn of functions) {
    expect(fn.steps.step.retries).toEqual({ attempts: 0 });
    expect([fn.singleton, fn.batchEvents]).toEqual([undefined, undefined]);
    if (fn.triggers[0].cron) expect(fn.debounce).toBeUndefined();
  }
});

it("says why a registration was refused", async () => {
  const { remote } = await setUp({ signingKey: "0bad".repeat(16) });
  await expect(remote.register()).rejects.toThrow("Wrong key");
});

it("sends events that are never empty, and that replicas cannot double", async () => {
  const { server, remote } = await setUp();
  const work = { id: 7, lane: "rent", dueAt: new Date(1_000) };
  await remote.send("action", [work, work, { ...work, dueAt: new Date(2_000) }]);
  expect(server.events[0]).toMatchObject({ name: "fleetwarden/action.due", data: { id: 7, lane: "rent" } });
  expect(new Set(server.events.map(({ id }) => id)).size).toBe(2);
});

it("never lets an event for the agent pass for a duplicate", async () => {
  const { server, remote } = await setUp();
  await remote.send("agent", [{ id: 0, lane: "agent", dueAt: new Date(1_000) }]);
  expect(server.events).toMatchObject([{ name: "fleetwarden/agent.due", data: { lane: "agent" } }]);
  expect(server.events[0].id).toBeUndefined();
});

it("runs nothing for a call that is unsigned, wrongly signed or old, and registers for no stranger", async () => {
  const { h, handler, server } = await setUp();
  const call = await pendingRental(h);
  const headers = { host: "127.0.0.1:3000" };
  const requests = [
    new Request(ACTION_URL, { headers, method: "POST", body: JSON.stringify(call) }),
    signedCall(ACTION_URL, call, { key: "0bad".repeat(16) }),
    signedCall(ACTION_URL, call, { atMs: Date.now() - HOUR_MS }),
    new Request(ACTION_URL, { headers, method: "PUT" }),
    new Request(ACTION_URL, { headers }),
  ];
  for (const request of requests) expect((await handler(request)).status).toBe(401);
  expect([h.world.rentals, server.registration]).toEqual([[], null]);
});

it("rents once for a signed call, however often it is repeated", async () => {
  const { h, handler } = await setUp();
  const call = await pendingRental(h);
  const responses = await Promise.all([1, 2, 3].map(() => handler(signedCall(ACTION_URL, call))));
  expect(responses.map(({ status }) => status)).toEqual([206, 206, 206]);
  expect(h.network.callsTo("create")).toHaveLength(1);
  expect(await h.actions()).toMatchObject([{ status: "done", driver: "inngest" }]);
});

it("takes an event as a hint, never as an approval", async () => {
  const { h, handler } = await setUp();
  await h.set({ autonomy: "approve" });
  h.world.addJobs(200);
  await h.tick();
  const [{ id }] = await h.actions();
  await handler(
    signedCall(ACTION_URL, execution({ name: "fleetwarden/action.due", data: { id, lane: "rent" } })),
  );
  expect(await h.actions()).toMatchObject([{ status: "awaiting_approval" }]);
  expect(h.world.rentals).toEqual([]);
});
