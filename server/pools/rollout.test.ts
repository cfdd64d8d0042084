import { describe, expect, it } from "vitest";
import { approve } from "@/server/actions/approvals";
import { Secrets } from "@/server/core/secrets";
import { brakesFact } from "@/server/health/brakes";
import { rolloutReport } from "@/server/reports/rollout";
import { changeSettings } from "@/server/settings/update";
import { testApi } from "@/test/api";
import { actionsOf, ask, dropMinimum, inState, openAlert, quickHarness, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";
import { pooledFleet } from "@/test/pools";
import { goBack, readRollout, resumeRollout } from "./rollout";
import { rolloutFact } from "./rollout-memory";

const [OLD, NEW] = ["acme/prover:1", "acme/prover:2"];
const PATIENT = { wait_target_minutes: 10_000 };

const live = async (h) => (await h.instances()).filter(({ state }) => state !== "gone");
const images = async (h) => (await live(h)).map(({ image }) => image);
const status = async (h) => (await rolloutReport(h.ctx)).status;

/** Keeps jobs coming until the rollout is done, and calls `check` before each tick. */
function finish(h, check = async () => {}, minutes = 90) {
  const isDone = async () => {
    h.world.addJobs(4);
    await check();
    return (await status(h)) === "done";
  };
  return h.runUntil(isDone, minutes, 90);
}

describe("a new image", () => {
  it("is proven on one machine, and then replaces a quarter of the fleet at a time", async () => {
    const { h } = await readyFleet(8, { settings: PATIENT });
    await h.set({ worker_image: NEW });
    const sizes = new Set<number>();
    await finish(h, async () => {
      h.world.addJobs(8);
      const staked = (await images(h)).filter((image) => image === NEW);
      if (!(await readRollout(h.ctx)).isProven) expect(staked.length).toBeLessThanOrEqual(1);
      expect((await inState(h, "running")).length).toBeGreaterThanOrEqual(8);
      sizes.add(h.world.rentals.length);
    });
    expect(Math.max(...sizes)).toBe(10);
    expect(await images(h)).toEqual(Array(8).fill(NEW));
    expect(await h.instances()).toHaveLength(16);
    expect(await rolloutReport(h.ctx)).toMatchObject({ image: NEW, previous_image: OLD });
  });

  it("keeps the old machine while the new one reports that it runs, and never reaches the queue", async () => {
    const { h, fleet } = await readyFleet(1, { settings: PATIENT });
    const onlyTheOld = scripts.edit((reply) => ({ ...reply, workers: reply.workers.slice(0, 1) }));
    h.network.intercept("demand", onlyTheOld);
    await h.set({ worker_image: NEW });
    await h.runUntil(async () => (await h.instances())[1]?.readyAt, 15);
    await h.run(2);
    expect((await h.instances())[0]).toMatchObject({ id: fleet[0].id, state: "running" });
    expect((await readRollout(h.ctx)).isProven).toBe(false);
  });

  it("takes the only old machine of an idle pool only when the operator agrees", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { max_idle_minutes: 1 } });
    await h.set({ worker_image: NEW });
    await h.runUntil(async () => (await actionsOf(h, "destroy")).length > 0, 30, 120);
    const asked = await actionsOf(h, "destroy");
    expect(asked).toMatchObject([
      { vastId: fleet[0].vastId, status: "awaiting_approval", code: "only_proven_machine" },
    ]);
    expect(await inState(h, "running")).toHaveLength(2);
    await approve(h.ctx, asked[0].id, "operator");
    await h.runUntil(async () => (await images(h)).join() === NEW, 10);
  });

  it("stops at its first failure, keeps the old machines, and serves new work with the old image", async () => {
    const { h, fleet } = await readyFleet(2, {
      world: { brokenImages: [NEW] },
      settings: { tick_seconds: 120 },
    });
    await h.set({ worker_image: NEW });
    await h.runUntil(() => openAlert(h, "rollout_stopped"), 60);
    await h.set({ min_instances: 3 });
    await h.run(6);
    expect(await images(h)).toEqual([OLD, OLD, OLD]);
    expect(h.world.rentals.map(({ id }) => id)).toEqual(
      expect.arrayContaining(fleet.map(({ vastId }) => vastId)),
    );

    expect((await testApi(h.ctx).rest("POST", "/api/rollout/resume")).status).toBe(200);
    await h.tick();
    expect(await images(h)).toContain(NEW);
  });

  it("replaces machines that were still starting when it was set", async () => {
    const h = await quickHarness({ settings: { ...PATIENT, min_instances: 2 } });
    await h.tick();
    await h.set({ worker_image: NEW });
    expect(await inState(h, "running")).toEqual([]);
    expect(await status(h)).toBe("rolling");
    await finish(h);
    expect(await images(h)).toEqual([NEW, NEW]);
  });

  it("is staked on one machine when work arrives at an empty fleet", async () => {
    const { h } = await readyFleet(1, { world: { brokenImages: [NEW] }, settings: { max_instances: 5 } });
    await dropMinimum(h);
    await h.runUntil(async () => (await live(h)).length === 0, 20);
    await h.set({ worker_image: NEW });
    h.world.addJobs(2_000);
    await h.run(2);
    expect(await images(h)).toEqual([NEW, OLD, OLD, OLD, OLD]);
    await h.runUntil(() => openAlert(h, "rollout_stopped"), 60, 120);
    await h.run(6, 120);
    expect(await images(h)).toEqual(Array(5).fill(OLD));
    expect(await h.db.ban.count()).toBe(0);
  });

  it("is braked when the old image fails too, but tries a third without the wait", async () => {
    const { h } = await readyFleet(1, { settings: { max_instances: 4 } });
    await dropMinimum(h);
    await h.runUntil(async () => (await live(h)).length === 0, 20);
    h.world.options.brokenImages = [OLD, NEW];
    await h.set({ worker_image: NEW });
    h.world.addJobs(2_000);
    await h.runUntil(() => openAlert(h, "brake"), 60, 120);
    for (let ticks = 0; ticks < 6; ticks++) {
      await h.tick(180);
      expect((await live(h)).filter(({ startOutcome }) => startOutcome === null).length).toBeLessThan(2);
    }

    await h.set({ worker_image: "acme/prover:3" });
    await h.tick();
    expect((await brakesFact.read(h.ctx)).failedStarts.nextTryAtMs).toBeLessThanOrEqual(
      h.clock.now().getTime(),
    );
    await h.runUntil(async () => (await images(h)).includes("acme/prover:3"), 20, 180);
  });

  it("does not slow a first cold start, even if the image was changed before it", async () => {
    const h = await quickHarness({ settings: { max_instances: 5 } });
    await h.tick();
    await h.set({ worker_image: NEW });
    h.world.addJobs(2_000);
    await h.run(2);
    expect(await images(h)).toEqual(Array(5).fill(NEW));
  });
});

describe("a rollout at a cap", () => {
  it("replaces one machine at a time inside max_instances, while jobs wait", async () => {
    const { h } = await readyFleet(3, { settings: { max_instances: 3 } });
    h.world.addJobs(2_000);
    await h.set({ worker_image: NEW });
    await finish(h, async () => {
      expect(h.world.rentals.length).toBeLessThanOrEqual(3);
      expect((await inState(h, "running")).length).toBeGreaterThanOrEqual(2);
    });
    await h.run(2);
    expect(await images(h)).toEqual([NEW, NEW, NEW]);
  });

  it("asks before it gives up the only machine", async () => {
    const { h } = await readyFleet(1, { settings: { max_instances: 1 } });
    h.world.addJobs(500);
    await h.set({ worker_image: NEW });
    await h.run(3);
    const asked = await actionsOf(h, "destroy");
    expect(asked).toMatchObject([{ status: "awaiting_approval", code: "only_machine" }]);
    expect(await openAlert(h, "approval_waiting")).toBeDefined();
    await approve(h.ctx, asked[0].id, "operator");
    await h.runUntil(async () => (await images(h)).join() === NEW, 20);
  });

  it("keeps one proposal standing under approve, while the machines take and finish jobs", async () => {
    const { h } = await readyFleet(3, { settings: { max_instances: 3, autonomy: "approve" } });
    await h.set({ worker_image: NEW });
    for (const jobs of [1, 0, 2, 0, 1, 3]) {
      h.world.addJobs(jobs);
      await h.tick(40);
    }
    expect(await actionsOf(h, "destroy")).toMatchObject([{ status: "awaiting_approval" }]);
  });

  it("gives up no machine that it could not replace, and says so", async () => {
    const { h } = await readyFleet(2, { settings: { max_instances: 2 } });
    await h.set({ worker_image: NEW, offer_filter: "num_gpus>=64" });
    await h.runUntil(() => openAlert(h, "rollout_held"), 15, 120);
    expect(await inState(h, "running")).toHaveLength(2);
  });
});

describe("a rollout in one of several pools", () => {
  const setImage = (h, pool) => changeSettings(h.ctx, [{ pool, set: { worker_image: NEW } }], "operator");
  const imagesIn = async (h, name) =>
    (await live(h)).flatMap(({ pool, image }) => (pool === name ? image : []));

  it("leaves the other pools alone, and can go back", async () => {
    const { h, waiting, sizes } = await pooledFleet({ a: { max_instances: 2 }, b: { max_instances: 1 } });
    Object.assign(waiting, { a: 5_000, b: 5_000 });
    await h.runUntil(async () => (await sizes("running")).a === 2, 10);
    await setImage(h, "a");
    await h.runUntil(async () => (await imagesIn(h, "a")).join() === [NEW, NEW].join(), 30);
    expect((await testApi(h.ctx).rest("POST", "/api/rollout/back?pool=a")).status).toBe(200);
    await h.runUntil(async () => (await imagesIn(h, "a")).join() === [OLD, OLD].join(), 30);
    expect((await h.instances()).filter(({ pool }) => pool === "b")).toMatchObject([
      { image: OLD, state: "running" },
    ]);
  });

  it("gives up no second machine when another pool has taken the room of the first", async () => {
    const { h, waiting, sizes } = await pooledFleet({ a: {}, b: {} }, { settings: { max_instances: 4 } });
    waiting.a = 5_000;
    await h.runUntil(async () => (await sizes("running")).a === 4, 10);
    Object.assign(waiting, { a: 1, b: 5_000 });
    await setImage(h, "a");
    await h.run(18, 90);
    expect(await sizes()).toEqual({ a: 3, b: 1 });
    expect(await openAlert(h, "rollout_held")).toMatchObject({ pool: "a" });
  });
});

describe("going back", () => {
  it("replaces the machines with the rejected image, although the spare slot is taken", async () => {
    const { h } = await readyFleet(3, { settings: { ...PATIENT, max_instances: 4 } });
    await h.set({ worker_image: NEW });
    await h.runUntil(async () => {
      h.world.addJobs(6);
      return (await images(h)).join() === [OLD, OLD, NEW, NEW].join();
    }, 40);
    await h.set({ worker_image: (await rolloutReport(h.ctx)).previous_image });
    const rented = (await h.instances()).length;
    await finish(h);
    expect(await images(h)).toEqual([OLD, OLD, OLD]);
    expect((await h.instances()).slice(rented)).toMatchObject([{ image: OLD }]);
  });

  it("needs no job to prove settings that have worked before", async () => {
    const { h } = await readyFleet(2, { settings: PATIENT });
    await h.set({ worker_image: NEW });
    await finish(h);
    await h.runUntil(async () => (await live(h)).every(({ idleSeconds }) => idleSeconds > 0), 60, 120);
    await goBack(h.ctx, "operator");
    const rented = (await h.instances()).length;
    await h.runUntil(async () => (await status(h)) === "done", 40, 90);
    expect(await images(h)).toEqual([OLD, OLD]);
    expect(await h.instances()).toHaveLength(rented + 2);
  });

  it("restores secrets too, and calls off the machine that was trying the change", async () => {
    const worker_env = { PASSWORD: "first-password" };
    const { h, fleet } = await readyFleet(1, { settings: { worker_env } });
    await expect(goBack(h.ctx, "operator")).rejects.toMatchObject({ code: "no_earlier_launch" });
    await h.set({ worker_env: { PASSWORD: "second-password", MORE: "1" }, worker_disk_gb: 260 });
    await h.tick();
    expect((await testApi(h.ctx).rest("POST", "/api/rollout/back")).status).toBe(200);
    await h.run(3);
    expect((await readRollout(h.ctx)).launch).toMatchObject({ worker_disk_gb: 250 });
    expect((await readRollout(h.ctx)).launch.worker_env).toEqual(worker_env);
    expect(await h.instances()).toMatchObject([{ id: fleet[0].id, state: "running" }, { state: "gone" }]);
  });
});

describe("a rotated password", () => {
  const passwords = (h) => h.world.rentals.map(({ env }) => env.PASSWORD);
  async function rotated() {
    const { h } = await readyFleet(2, {
      settings: { ...PATIENT, worker_env: { PASSWORD: "first-password" } },
    });
    await h.set({ worker_env: { PASSWORD: "second-password" } });
    return h;
  }

  it("marks every worker as outdated, and reaches them all", async () => {
    const h = await rotated();
    const get = async (path) => (await testApi(h.ctx).rest("GET", path)).json();
    expect(await get("/api/fleet")).toMatchObject({ instances: [{ outdated: true }, { outdated: true }] });
    expect(await get("/api/rollouts")).toMatchObject({ rollouts: [{ pool: "default", status: "rolling" }] });
    await finish(h);
    expect(passwords(h)).toEqual(["second-password", "second-password"]);
    expect(await get("/api/fleet")).toMatchObject({ instances: [{ outdated: false }, { outdated: false }] });
  });

  it("goes to one machine until it has worked, and the old one stays hidden after a restart", async () => {
    const h = await rotated();
    await ask(h, "operator", { kind: "rent", count: 2 });
    await h.work();
    expect(passwords(h).slice(2)).toEqual(["second-password", "first-password"]);
    const secrets = new Secrets();
    await readRollout({ ...h.ctx, secrets });
    expect(secrets.redact("first-password")).toBe("[redacted]");
  });
});

describe("machines from the first release", () => {
  async function upgraded(stored, images) {
    const { h, fleet } = await readyFleet(2, { settings: PATIENT });
    for (const [index, { id }] of fleet.entries())
      await h.db.instance.update({ where: { id }, data: { launchDigest: null, image: images[index] } });
    const released = { image: NEW, previousImage: OLD, proven: false, afterInstanceId: 2, message: "" };
    await rolloutFact.write(h.ctx, { ...released, ...stored });
    await h.set({ worker_image: NEW });
    return h;
  }

  it("are compared by image alone", async () => {
    const h = await upgraded({ status: "done" }, [NEW, NEW]);
    await h.tick();
    await h.set({ worker_env: { PASSWORD: "second-password" } });
    await h.run(3);
    expect(await h.instances()).toHaveLength(2);
    expect(await status(h)).toBe("done");
  });

  it("are not replaced by the upgrade, but are when the operator asks", async () => {
    const h = await upgraded({ status: "done" }, [OLD, NEW]);
    await h.run(3);
    expect(await images(h)).toEqual([OLD, NEW]);
    expect(await rolloutReport(h.ctx)).toMatchObject({ status: "done", left_alone: 1 });
    await resumeRollout(h.ctx);
    await finish(h);
    expect(await images(h)).toEqual([NEW, NEW]);
  });

  it("go on being replaced by a rollout that was under way", async () => {
    const h = await upgraded({ status: "rolling" }, [OLD, OLD]);
    await finish(h);
    expect(await images(h)).toEqual([NEW, NEW]);
  });

  it("keep a stopped rollout stopped, although one of them works with its image", async () => {
    const h = await upgraded({ status: "stopped", proven: true, message: "It stopped." }, [OLD, NEW]);
    await h.set({ min_instances: 3 });
    h.world.addJobs(20);
    await h.run(6);
    expect(await images(h)).toEqual([OLD, NEW, OLD]);
    expect(await rolloutReport(h.ctx)).toMatchObject({
      status: "stopped",
      message: "It stopped.",
      previous_image: OLD,
    });
  });
});
