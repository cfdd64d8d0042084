import { expect, it, onTestFinished } from "vitest";
import { requestAction } from "@/server/actions/gate";
import { SECOND_MS } from "@/server/core/clock";
import { raiseTrigger } from "@/server/triggers/raise";
import { scriptedModel } from "@/sim/sandbox/model/scripted-model";
import { createHarness, type Harness } from "@/test/harness";
import { startRunner } from "./runner";
import { createSignalHub } from "./signal-hub";

const OPERATOR = { actor: "operator", reason: "test" } as const;

/** The real runner in one of the harness's processes, on its virtual clock. */
function run(h: Harness, process = h.process) {
  const database = { kind: "embedded", folder: ".", db: process.ctx.db };
  const hub = createSignalHub(database, process.ctx.log);
  const ctx = { ...process.ctx, signals: hub, clock: h.clock };
  const runner = startRunner({ ctx, hub, database });
  onTestFinished(() => runner.stop());
  return { ctx, runner };
}

const pass = (h: Harness, seconds: number) => h.clock.sleep(seconds * SECOND_MS);
const secondsOf = (calls, fromMs: number) => calls.map(({ atMs }) => Math.round((atMs - fromMs) / SECOND_MS));

it("sends a destroy at once, however many rentals wait for their turn", async () => {
  const h = await createHarness({ settings: { max_dollars_per_hour: 100 } });
  const { ctx } = run(h);
  await requestAction(ctx, { kind: "rent", count: 1 }, OPERATOR);
  await pass(h, 10);
  const [first] = await h.instances();

  h.network.intercept("create", async ({ forward, clock }) => clock.sleep(8 * SECOND_MS).then(forward));
  for (let rental = 0; rental < 15; rental++) await requestAction(ctx, { kind: "rent", count: 1 }, OPERATOR);
  await requestAction(ctx, { kind: "destroy", instanceId: first.id, force: true }, OPERATOR);
  await pass(h, 7);
  expect(h.world.state.events.map(({ kind }) => kind)).toEqual(["create", "destroy"]);
});

it("keeps reconciling while the model takes its time", async () => {
  const h = await createHarness({
    settings: { tick_seconds: 10 },
    model: (request) => h.clock.sleep(45 * SECOND_MS).then(() => scriptedModel(request)),
  });
  const { ctx } = run(h);
  await raiseTrigger(ctx, { kind: "reset", detail: "test" });
  const fromMs = h.clock.now().getTime();
  await pass(h, 41);
  expect(await h.db.agentRun.findMany()).toMatchObject([{ status: "running", driver: "embedded" }]);
  expect(secondsOf(h.network.callsTo("demand"), fromMs)).toEqual([0, 10, 20, 30, 40]);
});

it.each([
  ["dies", 60, (h) => h.process.life.kill()],
  ["shuts down", 6, (_, runner) => runner.stop()],
])("has one replica reconcile, and another take over when it %s, within %d s", async (_, seconds, end) => {
  const h = await createHarness({ settings: { tick_seconds: 20 } });
  const fromMs = h.clock.now().getTime();
  const { runner } = run(h);
  await pass(h, 1);
  run(h, h.addReplica());
  await pass(h, 40);
  expect(secondsOf(h.network.callsTo("demand"), fromMs)).toEqual([0, 20, 40]);

  await end(h, runner);
  await pass(h, seconds);
  expect(h.network.callsTo("demand").length).toBeGreaterThan(3);
});

it("keeps two replicas together within vast.ai's rate limits, and rents each machine once", async () => {
  const h = await createHarness();
  const { ctx } = run(h);
  run(h, h.addReplica());
  for (let rental = 0; rental < 8; rental++) await requestAction(ctx, { kind: "rent", count: 1 }, OPERATOR);
  await pass(h, 60);
  expect(h.network.callsTo("create")).toHaveLength(8);
  expect(h.world.rateLimitedCalls).toBe(0);
});
