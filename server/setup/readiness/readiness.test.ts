import { describe, expect, it } from "vitest";
import { scriptedModel } from "@/sim/sandbox/model/scripted-model";
import { testApi } from "@/test/api";
import { createHarness, scripts } from "@/test/harness";
import { readProgress } from "./progress";
import { runChecks } from "./run";
import { startTrial } from "./trial";

const LISTENER = { address: "http://127.0.0.1:1235", error: null };
const SLACK = "http://slack.invalid";

async function setUp(options = {}) {
  const h = await createHarness({
    model: scriptedModel,
    ...options,
    settings: {
      autonomy: "observe",
      worker_onstart: "start-worker",
      startup_minutes: 5,
      ...options.settings,
    },
    world: { startupMinutes: 5, ...options.world },
  });
  h.ctx.config.publicUrl = "https://fleet.invalid";
  h.ctx.config.alerts.slackUrl = `${SLACK}/hook`;
  h.network.mount(SLACK, async () => new Response("ok"));
  return h;
}

describe("the checks", () => {
  it("pass on a sound installation, are kept for the console, and rent nothing", async () => {
    const h = await setUp();
    h.world.addJobs(59);
    h.network.intercept("list", scripts.reply(429, "API requests too frequent"), { times: 2 });
    const checkup = await runChecks(h.ctx, LISTENER);
    expect(checkup.checks.filter(({ status }) => status !== "pass")).toEqual([]);
    expect(checkup.checks).toHaveLength(10);
    expect((await readProgress(h.ctx)).checkup).toEqual(checkup);
    expect([h.world.rentals, await h.actions()]).toEqual([[], []]);
  });

  const answers = (route, script) => (h) => void h.network.intercept(route, script);
  const chat = { choices: [{ finish_reason: "stop", message: { role: "assistant", content: "Hello!" } }] };

  it.each([
    ["vast", "fail", "VAST_API_KEY", answers("vast", scripts.keyRefused)],
    ["vast", "fail", "VAST_URL", answers("vast", scripts.refuseConnection)],
    ["vast", "warn", "Slow down", answers("list", scripts.reply(429, "API requests too frequent"))],
    ["vast", "fail", "Add credit", answers("user", scripts.reply(200, { credit: 0 }))],
    ["vast", "warn", "Add credit", answers("user", scripts.reply(200, { credit: 5 }))],
    ["demand", "fail", "CURIO_DATABASE_URL", (h) => Object.assign(h.ctx, { demand: null })],
    ["demand", "fail", "DEMAND_URL", answers("demand", scripts.reply(200, {}))],
    ["demand", "warn", "Set `worker_command`", answers("demand", scripts.reply(200, { pending: 0 }))],
    [
      "demand",
      "warn",
      "has finished",
      answers("demand", scripts.reply(200, { pending: 0, workers: [{ id: "a" }] })),
    ],
    [
      "demand",
      "warn",
      "Correct `queue_names`",
      (h) => {
        answers("demand", scripts.reply(200, { pending: 3, queue: { mail: 1, render: 2 } }))(h);
        return h.set({ queue_names: ["mail", "rendr"] });
      },
    ],
    ["offers", "fail", "removed by `cpu_ram>9000`", (h) => h.set({ offer_filter: "cpu_ram>9000" })],
    ["offers", "fail", "max_dollars_per_hour", (h) => h.set({ max_dollars_per_hour: 0.01 })],
    ["offers", "fail", "quota", answers("search", scripts.searchQuotaExceeded(3_600))],
    ["image", "fail", "worker_image", (h) => h.set({ worker_image: null })],
    ["image", "warn", "worker_onstart", (h) => h.set({ worker_onstart: null })],
    ["image", "warn", "version tag", (h) => h.set({ worker_image: "registry.invalid:5000/prover" })],
    ["worker", "warn", "FLEETWARDEN_WORKER_URL", (h) => Object.assign(h.ctx.config, { workerUrl: null })],
    ["worker", "warn", "tunnel", answers("worker", scripts.reply(404, { error: "instance not found" }))],
    ["model", "fail", "OPENAI_MODEL", answers("model", scripts.reply(200, chat))],
    ["model", "skip", "OPENAI_MODEL", (h) => Object.assign(h.ctx, { llm: null })],
    [
      "alerts",
      "fail",
      "FLEETWARDEN_SLACK_URL",
      (h) => h.network.mount(SLACK, async () => Response.json({}, { status: 404 })),
    ],
    ["alerts", "warn", "FLEETWARDEN_NTFY_URL", (h) => Object.assign(h.ctx.config.alerts, { slackUrl: null })],
  ])("give %s a %s whose fix mentions %j", async (id, status, fix, spoil) => {
    const h = await setUp();
    await spoil(h);
    const { ok, checks } = await runChecks(h.ctx, LISTENER);
    expect(checks.find((check) => check.id === id)).toMatchObject({
      status,
      fix: expect.stringContaining(fix),
    });
    expect(ok).toBe(status !== "fail");
  });

  it("name a worker port that is taken", async () => {
    const { checks } = await runChecks((await setUp()).ctx, { ...LISTENER, error: "Port 1235 is in use." });
    expect(checks.find(({ id }) => id === "worker")).toMatchObject({
      status: "fail",
      message: expect.stringMatching("1235"),
    });
  });

  it("try the SSH key on a machine of ours when there is one", async () => {
    const h = await setUp({ model: undefined, settings: { autonomy: "auto", min_instances: 1 } });
    await h.runUntil(async () => (await h.instances())[0]?.state === "running", 10);
    const ssh = async () => (await runChecks(h.ctx, LISTENER)).checks.find(({ id }) => id === "ssh");
    expect(await ssh()).toMatchObject({
      status: "pass",
      message: expect.stringContaining("logs in to instance"),
    });
    h.world.rentals[0].authorizedKeys = [];
    expect(await ssh()).toMatchObject({
      status: "warn",
      fix: expect.stringContaining("attaches the key again"),
    });
  });
});

describe("the trial", () => {
  const trialOf = async (h) => (await readProgress(h.ctx)).trial;

  it("is one machine, followed through its first job and its drain while all else is only observed", async () => {
    const h = await setUp({ model: undefined });
    h.world.addJobs(200);
    await h.tick();
    expect((await readProgress(h.ctx)).observed).toMatchObject([{ kind: "rent", actor: "planner" }]);

    await startTrial(h.ctx, 5, "operator");
    await expect(startTrial(h.ctx, 5, "operator")).rejects.toThrow("A trial is under way");
    await h.runUntil(async () => (await trialOf(h)).outcome !== "under_way", 30);

    const trial = await trialOf(h);
    expect(trial.outcome).toBe("passed");
    expect(trial.milestones.filter(({ reached }) => !reached)).toEqual([]);
    expect(h.world.state.events).toMatchObject([{ kind: "create" }, { kind: "destroy", jobsHeld: 0 }]);
  });

  it("fails within its cap when no job comes, and is refused when the cap cannot pay for a start", async () => {
    const h = await setUp({
      model: undefined,
      settings: { worker_download_gb: 0 },
      world: { downloadGb: 0 },
    });
    const start = (max_dollars) => testApi(h.ctx).trpc.readiness.trial({ max_dollars });
    await expect(start(0.001)).rejects.toThrow("No offer can finish starting");
    await start(0.15);
    await h.runUntil(async () => (await trialOf(h)).outcome !== "under_way", 60);

    expect(await trialOf(h)).toMatchObject({
      outcome: "failed",
      gone_reason: expect.stringContaining("limit"),
    });
    expect(h.world.state.dollarsBilled).toBeLessThanOrEqual(0.15);
  });
});
