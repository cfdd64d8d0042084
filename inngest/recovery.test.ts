import { expect, it } from "vitest";
import { addWake } from "@/server/triggers/wakes";
import { SANDBOX_SETTINGS } from "@/sim/sandbox/settings";
import { startWithInngest, until } from "@/test/inngest-installation";

const OBJECTIVES = "Keep the proofs of miner f01234 moving.";

const OLD_TALK = "Nothing has changed since I last looked. ";
const OLD_RUNS = 10;

/** Makes a long run. Ten of them are about 38,000 tokens, against a limit of 30,000. */
function longRun(at: Date) {
  const messages = [
    { role: "user", content: "Scheduled run." },
    { role: "assistant", content: OLD_TALK.repeat(475), calls: [] },
  ];
  const run = { status: "done", driver: "inngest", triggers: [], observation: "", messages } as const;
  return { ...run, kept: true, inContext: true, startedAt: at, finishedAt: at };
}

it("resets and recovers with Inngest running every job, and carries on when Inngest dies", {
  timeout: 300_000,
}, async ({ annotate }) => {
  const { world, network, inngest, api, ctx, startJobs } = await startWithInngest();
  const { db } = ctx;
  await annotate(`Inngest was ${inngest.kind}`);
  const quick = {
    max_instances: 1,
    debounce_seconds: 1,
    agent_interval_seconds: 3_600,
    silent_worker_minutes: 0.1,
  };
  await api("PATCH", "/api/settings", { ...SANDBOX_SETTINGS, ...quick });
  await api("PATCH", "/api/agent/memory", { objectives: OBJECTIVES });
  expect(await api("GET", "/api/health")).toMatchObject({ runner: "inngest" });
  world.addJobs(5_000);

  await db.agentRun.createMany({ data: Array.from({ length: OLD_RUNS }, () => longRun(ctx.clock.now())) });
  const oldRunsShown = async () =>
    (await api("GET", "/api/agent/conversation")).messages.filter(({ content }) =>
      content?.includes(OLD_TALK),
    ).length;
  expect(await oldRunsShown()).toBeGreaterThan(0);
  expect(await oldRunsShown()).toBeLessThan(OLD_RUNS);

  // The first run is still waiting for the model to summarise that history when the operator resets.
  let answerLate = () => {};
  const late = new Promise<void>((resolve) => {
    answerLate = resolve;
  });
  network.intercept("model", ({ forward }) => late.then(forward), { times: 1 });
  for (let wake = 1; wake <= 20; wake++) await addWake(ctx, ctx.clock.now(), `Stale wake ${wake}`);
  startJobs();
  await until(() => network.callsTo("model").length > 0);
  await api("POST", "/api/agent/reset");
  answerLate();

  await until(async () => (await api("GET", "/api/agent/pending-wakes")).wakes.length === 0);
  const [cancelled, ...later] = await db.agentRun.findMany({ orderBy: { id: "asc" }, skip: OLD_RUNS });
  const finished = later.filter(({ status }) => status === "done");
  expect(cancelled.status).toBe("cancelled");
  expect(finished.flatMap(({ triggers }) => triggers).filter(({ kind }) => kind === "wake")).toHaveLength(20);
  const prompts = network.callsTo("model").map(({ body }) => JSON.stringify(body));
  const promptAfterReset = prompts.find((prompt) => prompt.includes("The conversation was reset"));
  expect(promptAfterReset).toContain(OBJECTIVES);
  expect(promptAfterReset).not.toContain(OLD_TALK);
  expect(promptAfterReset).not.toContain("summary of earlier runs");

  const { trigger_id } = await api("POST", "/api/agent/trigger");
  await until(() => db.trigger.count({ where: { id: trigger_id, runId: { not: null } } }));
  await api("PATCH", "/api/settings", { agent_interval_seconds: 2 });
  await until(() => db.agentRun.count({ where: { triggers: { array_contains: [{ kind: "schedule" }] } } }));
  await api("PATCH", "/api/settings", { agent_interval_seconds: 3_600 });

  await until(() => db.instance.count({ where: { state: "running", workerAlive: true } }));
  expect(world.killWorkers()).toBe(1);
  await until(async () => (await api("GET", "/api/demand")).workers_dead);
  await until(() => db.diagnosis.count({ where: { requestedBy: "planner", finishedAt: { not: null } } }));
  await until(async () => (await api("GET", "/api/demand")).alive_workers > 0);

  const drivers = async (table, where = {}) =>
    (await table.findMany({ where, distinct: ["driver"] })).flatMap(({ driver }) => driver ?? []);
  expect(await drivers(db.agentRun)).toEqual(["inngest"]);
  expect(await drivers(db.diagnosis)).toEqual(["inngest"]);
  expect(await drivers(db.action, { kind: "rent" })).toEqual(["inngest"]);
  expect(await drivers(db.action)).toEqual(["inngest"]);
  expect(await db.alert.count({ where: { kind: "inngest_down" } })).toBe(0);

  await inngest.close();
  const { id: vastId } = world.rentals[0];
  await api("POST", `/api/instances/${vastId}/destroy`, { force: true });
  await until(() => world.state.destroyed.some(({ id }) => id === vastId));
  expect(await drivers(db.action, { kind: "destroy", vastId })).toEqual(["embedded"]);
  expect(await db.alert.count({ where: { kind: "inngest_down", clearedAt: null } })).toBe(1);
});
