import { describe, expect, it, onTestFinished } from "vitest";
import { requestAction } from "@/server/actions/gate";
import { sendMessage } from "@/server/agent/inbox";
import { HOUR_MS } from "@/server/core/clock";
import { createAgentHarness } from "@/test/agent";
import { EVENT_KEY, execution, SIGNING_KEY, signedCall, startStandIn } from "@/test/inngest-server";
import { createInngestDriver } from "./driver";

const ACTION_URL = "http://127.0.0.1:3000/api/inngest?fnId=fleetwarden-perform-action&stepId=step";

async function setUp(options = {}) {
  const { h } = await createAgentHarness();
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

describe("a function's output", () => {
  async function outputOf(handler, name, event, id = 0) {
    const url = ACTION_URL.replace("perform-action", name);
    const call = execution({ name: `fleetwarden/${event}.due`, data: { id, lane: event } });
    const [step] = await (await handler(signedCall(url, call))).json();
    return step.data ?? step.error;
  }

  it("gives an action's outcome and a diagnosis's finding, and nobody's words", async () => {
    const { h, handler } = await setUp();
    await h.tick();
    const asker = { actor: "operator:their words", reason: "their words" };
    const [{ id, instanceId }] = (await requestAction(h.ctx, { kind: "rent", count: 1 }, asker)).actions;
    const rented = await outputOf(handler, "perform-action", "action", id);
    const vast_id = h.world.rentals[0].id;
    expect(rented).toMatchObject({
      action: id,
      kind: "rent",
      vast_id,
      requested_by: "operator",
      status: "done",
    });

    const request = {
      instanceId,
      requestedBy: asker.actor,
      reason: asker.reason,
      requestedAt: h.clock.now(),
    };
    const diagnosis = await h.db.diagnosis.create({ data: request });
    const found = await outputOf(handler, "diagnose", "diagnosis", diagnosis.id);
    expect(found).toMatchObject({ diagnosis: diagnosis.id, vast_id, finding: "starting" });
    expect(JSON.stringify([rented, found])).not.toMatch(" ");
  });

  it("gives a run's triggers and verdict, or says that nothing was due", async () => {
    const { h, handler } = await setUp();
    await h.tick();
    await sendMessage(h.ctx, "their words", "operator");
    h.clock.advance(HOUR_MS);
    const output = await outputOf(handler, "agent-trigger", "agent");
    expect(output).toMatchObject({ status: "done", verdict: { action: false }, requests: [] });
    expect(output.triggers).toMatchObject({ message: 1 });
    expect(JSON.stringify(output)).not.toMatch(" ");
    expect(await outputOf(handler, "agent-trigger", "agent")).toEqual({ status: "nothing_due" });
  });
});
