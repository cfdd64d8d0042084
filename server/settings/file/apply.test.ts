import { expect, it } from "vitest";
import { testApi } from "@/test/api";
import { readyFleet } from "@/test/fleet";
import { createHarness } from "@/test/harness";
import { readPools } from "../pools";
import { readChoices } from "../read";
import { changeSettings } from "../update";

const SECRETS = {
  worker_env: { TOKEN: "first-secret", PIN: "1234" },
  worker_onstart: "login --key second-secret",
};

function clientOf(ctx) {
  const { rest } = testApi(ctx);
  const post = (settings, options = {}) => rest("POST", "/api/settings/apply", { settings, ...options });
  return {
    rest,
    post,
    apply: async (settings, options = {}) => (await post(settings, options)).json(),
    exported: async (query = "", headers = {}) =>
      (await rest("GET", `/api/settings/file${query}`, undefined, headers)).json(),
  };
}

async function installation(set, pools = {}) {
  const { ctx } = await createHarness();
  await ctx.db.setting.deleteMany();
  const created = Object.entries(pools).map(([pool, set]) => ({ pool, set, action: "put" as const }));
  await changeSettings(ctx, [{ set }, ...created], "operator");
  return { ctx, ...clientOf(ctx) };
}

it("exports only what matters, without secrets or the pause, and applying that changes nothing", async () => {
  const { ctx, rest, apply, exported } = await installation(
    { ...SECRETS, paused: true, max_instances: 20, jobs_per_hour: 50, worker_command: "node worker.mjs" },
    { batch: { workload: "generic", queue_names: ["batch"] } },
  );
  const before = await readPools(ctx);
  const file = await exported();
  expect(file).toEqual({
    worker_onstart: "[redacted]",
    worker_env: { TOKEN: "[redacted]", PIN: "[redacted]" },
    worker_command: "node worker.mjs",
    // This is the default, but without it the pool would take its own workload's.
    jobs_per_hour: 50,
    pools: { batch: { workload: "generic", queue_names: ["batch"] } },
  });
  expect(await apply(file)).toMatchObject({ applied: true, changes: [], kept: [] });
  expect((await readPools(ctx)).map(({ settings }) => settings)).toEqual(
    before.map(({ settings }) => settings),
  );

  expect((await exported("?scripts=true")).worker_onstart).toBe(SECRETS.worker_onstart);
  const { token } = await (await rest("POST", "/api/tokens", { name: "viewer", role: "read_only" })).json();
  const viewer = { authorization: `Bearer ${token}` };
  expect((await exported("", viewer)).worker_command).toBe("[redacted]");
  expect((await exported("?scripts=true", viewer)).code).toBe("read_only");
});

it("exports a command that passes no value, and never the start-up script", async () => {
  const { exported } = await installation({
    worker_onstart: "echo a-bare-secret > /root/.key",
    worker_command: "cd /app && node worker.js",
    worker_ready_command: "cd /app && ./ready -p a-password",
  });
  expect(await exported()).toEqual({
    worker_onstart: "[redacted]",
    worker_command: "cd /app && node worker.js",
    worker_ready_command: "[redacted]",
  });
});

it("returns a key that is left out to its default, but keeps secrets, the workload, pools and the pause", async () => {
  const { ctx, apply, rest } = await installation(
    { ...SECRETS, paused: true, workload: "generic", max_instances: 5 },
    { a: { queue_names: ["a"], priority: 3 }, b: { queue_names: ["b"] } },
  );
  const outcome = await apply({
    worker_env: { PIN: null, KEY: "third-secret" },
    pools: { a: { queue_names: ["a"] }, c: { queue_names: ["c"] } },
  });
  expect(outcome.changes.map(Object.values)).toEqual([
    ["default", "max_instances", 5, 20, true],
    ["default", "worker_env.PIN", "[redacted]", null, false],
    ["default", "worker_env.KEY", null, "[redacted]", false],
    ["a", "priority", 3, 0, true],
    ["c", "pool", null, "c", false],
    ["c", "queue_names", [], ["c"], false],
  ]);
  expect(outcome.kept.sort()).toEqual(["pools.b", "worker_env.TOKEN", "worker_onstart", "workload"]);
  const { chosen, pools } = await readChoices(ctx);
  const worker_env = { TOKEN: "first-secret", KEY: "third-secret" };
  expect(chosen).toEqual({ ...SECRETS, worker_env, paused: true, workload: "generic" });
  expect(pools.map(({ name }) => name)).toEqual(["a", "b", "c"]);
  const history = await (await rest("GET", "/api/settings/history")).text();
  expect(JSON.parse(history).changes).toContainEqual(
    expect.objectContaining({ key: "max_instances", before: 5, after: 20 }),
  );
  expect(history).not.toMatch(/-secret/);
});

it("stores nothing in a dry run, for a file with one mistake, or once the diff is out of date", async () => {
  const { ctx, apply, rest } = await installation({ max_instances: 5 });
  const before = await readChoices(ctx);
  const { digest } = await apply({ max_instances: 6 }, { dry_run: true });
  expect((await apply({ max_instances: 6, pools: { a: { min_instances: 7 } } })).message).toMatch(
    /^min_instances/,
  );
  expect((await apply({ max_instances: 6, autonmy: "auto" })).message).toContain("Did you mean autonomy?");
  expect((await apply({ max_instances: 6 }, { dryrun: true })).applied).toBeUndefined();
  expect(await readChoices(ctx)).toEqual(before);

  await rest("PATCH", "/api/settings", { max_dollars_per_day: 10 });
  expect((await apply({ max_instances: 6 }, { expect: digest })).code).toBe("settings_changed");
  expect((await readChoices(ctx)).chosen).toEqual({ max_instances: 5, max_dollars_per_day: 10 });
});

it("warns of the machines that a change drains or replaces, and of no others", async () => {
  const { h } = await readyFleet(2);
  const { apply, exported } = clientOf(h.ctx);
  const file = await exported();
  const warnings = async (changes) =>
    (await apply({ ...file, ...changes }, { dry_run: true })).warnings.join();
  expect(await warnings({ max_instances: 2, wait_target_minutes: 70 })).toBe("");
  expect(await warnings({ max_instances: 1 })).toMatch(/^1 of 2 machines will be drained/);
  expect(await warnings({ max_dollars_per_hour: 0.01 })).toMatch(/drained to fit max_dollars_per_hour/);
  expect(await warnings({ worker_env: { KEY: "another-secret" } })).toMatch(/^2 machines will be .*replaced/);
});

it("warns once of values that the file sets at odds", async () => {
  const { apply } = await installation({});
  const file = {
    max_startup_minutes: 1,
    pools: { a: { queue_names: ["a"] }, b: { queue_names: ["b"], wait_target_minutes: 1 } },
  };
  expect((await apply(file)).warnings).toEqual([
    expect.stringMatching(/^`max_startup_minutes` is below/),
    expect.stringMatching(/^Pool b: `wait_target_minutes` is below/),
  ]);
  expect((await apply(file)).warnings).toEqual([]);
});
