import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import { it, type TestContext, vi } from "vitest";
import { PACKAGE_ROOT } from "@/server/core/package";
import { openMarketplace } from "@/sim/machines/marketplace";
import { NOWHERE, Product } from "./product";
import { describeWith, findProgram } from "./programs";
import { startRedis } from "./redis-server";
import { canBuildWalls, launchWalled, WALLS_NEED } from "./walled-machine";

const SHORT_JOBS = 60;
const SLOW = { concurrent: true, timeout: 600_000 };

const SETTINGS = {
  queue_kind: "bullmq",
  worker_image: "node:22",
  worker_command: `node "${join(PACKAGE_ROOT, "test/bullmq-worker.mjs")}"`,
  // The remaining settings only make the test quick.
  autonomy: "auto",
  max_instances: 4,
  tick_seconds: 2,
  startup_minutes: 0.2,
  jobs_per_hour: 600,
  wait_target_minutes: 1,
  max_idle_minutes: 0.1,
  max_stopped_hours: 0,
};

function eventually(check) {
  return vi.waitFor(check, { timeout: 180_000, interval: 500 });
}

/** Starts the built command in live mode, with a real Redis and machines on isolated networks. */
async function install({ expect, onTestFinished, onTestFailed }: TestContext, settings = {}, chatRedis?) {
  const redis = await startRedis();
  const market = await openMarketplace(launchWalled);
  const queue = new Queue("render", { connection: { url: redis.url } });
  const product = new Product({
    env: {
      VAST_API_KEY: market.apiKey,
      VAST_URL: market.url,
      QUEUE_URL: redis.readOnlyUrl,
      FLEETWARDEN_TUNNELS: `6379:127.0.0.1:${redis.port}`,
      ...(chatRedis && {
        QUEUE_URL_LIVE_CHAT: chatRedis.readOnlyUrl,
        FLEETWARDEN_TUNNELS: `6379:127.0.0.1:${redis.port},6380:127.0.0.1:${chatRedis.port}`,
      }),
    },
  });
  onTestFailed(() => console.error(product.stderr));
  onTestFinished(async () => {
    await Promise.all([product.remove(), market.close(), queue.close()]);
    await redis.close();
  });
  await product.start();
  expect((await product.api("PATCH", "/api/settings", { ...SETTINGS, ...settings })).status).toBe(200);
  return {
    redis,
    market,
    queue,
    product,
    get: async (path) => (await product.api("GET", path)).json(),
    rented: () => market.world.rentals.map(({ id }) => `C.${id}`),
  };
}

async function serveJobs(context: TestContext) {
  const { expect } = context;
  const { redis, market, queue, get, rented } = await install(context);
  const names = ["long", ...Array(SHORT_JOBS).fill("short")];
  const [long] = await queue.addBulk(names.map((name) => ({ name, data: {} })));

  await eventually(async () => expect(await queue.getCompletedCount()).toBe(SHORT_JOBS));

  const { host } = (await queue.getJob(long!.id!))!.progress as { host: string };
  await eventually(() => expect(rented()).toEqual([host]));
  await sleep(6_000);
  expect(rented()).toEqual([host]);
  expect(await long!.getState()).toBe("active");

  await redis.admin.set("go-on", "yes");
  await eventually(() => expect(rented()).toEqual([]));
  await eventually(async () =>
    expect(await get("/api/fleet")).toMatchObject({ instances: [], dollars_per_hour: 0 }),
  );
  const jobs = await queue.getCompleted();
  expect(jobs.map((job) => job.attemptsStarted)).toEqual(names.map(() => 1));
  expect(market.world.state.destroyed.length).toBeGreaterThan(1);
  expect(market.world.state.destroyed.length).toBeLessThanOrEqual(SETTINGS.max_instances);
}

/** The pool `default` fills the cap. A higher pool's jobs then arrive on another Redis, and Fleetwarden is killed. */
async function serveTwoPools(context: TestContext) {
  const { expect, onTestFinished } = context;
  const chatRedis = await startRedis();
  const chat = new Queue("chat", { connection: { url: chatRedis.url } });
  onTestFinished(() => chat.close().then(chatRedis.close));
  const { redis, market, queue, product, get, rented } = await install(
    context,
    { max_instances: 2, tunnel_ports: [6379] },
    chatRedis,
  );
  const pool = {
    priority: 1,
    max_instances: 1,
    tunnel_ports: [6380],
    worker_vars: { QUEUE: "chat", REDIS_PORT: "6380" },
  };
  expect((await product.api("PUT", "/api/pools/live-chat", pool)).ok).toBe(true);
  let most = 0;
  const counting = setInterval(() => {
    most = Math.max(most, rented().length);
  }, 100);
  onTestFinished(() => clearInterval(counting));
  const jobs = (count, name) => Array(count).fill({ name, data: {} });

  // These jobs last until `go-on` is set, so the queue cannot empty and give up a machine by itself.
  await queue.addBulk([...jobs(2, "long"), ...jobs(20, "short")]);
  await eventually(async () => expect(await queue.getActiveCount()).toBe(2));
  await eventually(async () =>
    expect((await get("/api/fleet")).instances).toMatchObject([{ state: "running" }, { state: "running" }]),
  );
  await chat.addBulk(jobs(10, "short"));
  const drains = async () => (await get("/api/actions")).actions.filter(({ kind }) => kind === "drain");
  await eventually(async () =>
    expect(await drains()).toMatchObject([
      { reason: expect.stringContaining("live-chat has a higher priority") },
    ]),
  );
  await product.stop("SIGKILL");
  await product.start();
  expect(await queue.getActiveCount()).toBe(2);
  await redis.admin.set("go-on", "yes");

  await eventually(async () =>
    expect([await queue.getCompletedCount(), await chat.getCompletedCount()]).toEqual([22, 10]),
  );
  await eventually(() => expect(rented()).toEqual([]));
  expect(most).toBe(2);
  const done = [...(await queue.getCompleted()), ...(await chat.getCompleted())];
  expect(done.map((job) => job.attemptsStarted)).toEqual(done.map(() => 1));
  const chatHosts = market.world.state.destroyed
    .filter(({ label }) => label?.endsWith("-live-chat"))
    .map(({ id }) => `C.${id}`);
  for (const job of done) expect(chatHosts.includes(job.progress.host)).toBe(job.queueName === "chat");
}

const isInstalled = findProgram("redis-server") && canBuildWalls();

describeWith(`redis-server, and ${WALLS_NEED}`, isInstalled, "machines that really run", () => {
  it("cannot reach Redis without the tunnel", SLOW, async ({ expect, onTestFinished }) => {
    const redis = await startRedis();
    onTestFinished(redis.close);
    const machine = await launchWalled({
      vastId: 1,
      onstart: `redis-cli -p ${redis.port} ping; redis-cli -p 6379 ping; echo "links: $(ip -o link show up | cut -d' ' -f2)"`,
      env: { VAST_CONTAINERLABEL: "C.1" },
      vastUrl: NOWHERE,
      authorizedKeys: () => [],
    });
    onTestFinished(machine.end);

    await eventually(() => expect(machine.output()).toContain("links:"));
    expect(machine.output()).toContain("links: lo:\n");
    expect(machine.output().match(/Connection refused/g)).toHaveLength(2);
    expect(await redis.admin.ping()).toBe("PONG");
  });

  it("finish sixty short jobs and a long one, which holds only its own machine", SLOW, (context) =>
    serveJobs(context),
  );

  it(
    "serve two queues under one cap, by priority, although Fleetwarden is killed half way",
    SLOW,
    serveTwoPools,
  );

  it("destroy themselves after Fleetwarden is killed, which ends the billing", SLOW, async (context) => {
    const { expect } = context;
    const { market, product, get, rented } = await install(context, { min_instances: 1 });
    const { world } = market;
    const limits = async () =>
      (await get("/api/fleet/billing")).instances.map((each) => each.unattended_minutes);
    await eventually(async () => expect((await get("/api/fleet")).instances[0].state).toBe("running"));
    expect(await limits()).toEqual([120]);

    // The first machine is told of the new limit. Fleetwarden is killed just as it has rented the second.
    await product.api("PATCH", "/api/settings", { max_unattended_minutes: 0.4 });
    await eventually(async () => expect(await limits()).toEqual([0.4]));
    await product.api("PATCH", "/api/settings", { min_instances: 2 });
    await eventually(() => expect(rented()).toHaveLength(2));
    await product.stop("SIGKILL");
    expect(world.state.destroyed).toEqual([]);
    expect(JSON.stringify(world.rentals)).not.toContain(market.apiKey);

    await eventually(() => expect(rented()).toEqual([]));
    const billed = world.state.dollarsBilled;
    expect(billed).toBeGreaterThan(0);
    await sleep(2_000);
    expect(world.state.dollarsBilled).toBe(billed);
  });
});
