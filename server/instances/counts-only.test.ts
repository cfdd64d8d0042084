import { describe, expect, it } from "vitest";
import { credibleJobsPerHour } from "@/server/market/history";
import { readRollout } from "@/server/pools/rollout";
import { latestTrial, startTrial } from "@/server/setup/readiness/trial";
import { ORIGINS } from "@/sim/virtual/network";
import { actionsOf, dropMinimum, inState, openAlert, quickHarness, readyFleet } from "@/test/fleet";

const ROOM = { max_instances: 20, max_dollars_per_hour: 100 };
const SUPERVISED = { worker_command: "python worker.py" };

/** A ready fleet whose newest machine has just taken a job that lasts this long. */
async function fleetWithLongJob(count, minutes, world, settings = {}) {
  const { h, fleet } = await readyFleet(count, { settings: { ...ROOM, ...settings }, world });
  await h.runUntil(() => h.world.rentals.every(({ phase }) => phase === "running"), 10);
  const holder = h.world.rental(fleet.at(-1).vastId);
  h.world.addJobs(1);
  holder.prover.held.push(h.world.state.queue.waiting.pop());
  holder.prover.jobsPerHour = 60 / minutes;
  await h.run(2);
  return { h, holder };
}

const ids = (h) => h.world.rentals.map(({ id }) => id);
const interrupted = (h) => h.world.state.events.filter(({ jobsHeld }) => jobsHeld > 0);

describe("machines with no supervisor", () => {
  it.each([
    ["pending", "everywhere", 3],
    ["pending", "ssh_only", 3],
    ["running", "everywhere", 20],
  ])(
    "go when idle and stay when busy, with %s jobs counted and GPUs seen %s",
    async (demandDetail, gpuReadings, count) => {
      const { h, holder } = await fleetWithLongJob(count, 30, { demandDetail, gpuReadings });
      await dropMinimum(h);
      await h.runUntil(() => ids(h).length === 1, 11);
      expect(ids(h)).toEqual([holder.id]);

      await h.runUntil(() => h.world.jobsLeft === 0, 30);
      await h.runUntil(() => ids(h).length === 0, 12);
      expect(interrupted(h)).toEqual([]);
      expect(h.network.callsTo("create")).toHaveLength(count);
    },
  );

  it("all stay while a job runs on a GPU that cannot be told from the idle ones", async () => {
    const { h } = await fleetWithLongJob(3, 30, { demandDetail: "running", gpuReadings: "zero" });
    await dropMinimum(h);
    await h.run(24, 120);
    expect(ids(h)).toHaveLength(3);
    await h.runUntil(() => ids(h).length === 0, 12);
    expect(interrupted(h)).toEqual([]);
  });

  it("stay, and the operator is told, when nothing shows whether they work", async () => {
    const { h } = await readyFleet(1, { world: { demandDetail: "pending", gpuReadings: "missing" } });
    await dropMinimum(h);
    await h.run(40, 300);
    expect(ids(h)).toHaveLength(1);
    expect(await openAlert(h, "work_unseen")).toBeDefined();
  });
});

describe("supervised machines", () => {
  it.each([
    ["running", "everywhere", 4],
    ["running", "missing", 20],
    ["running", "zero", 4],
    ["pending", "missing", 4],
    ["pending", "zero", 4],
  ])(
    "leave a long job its own machine alone, with %s jobs counted and GPUs %s",
    async (demandDetail, gpuReadings, count) => {
      const { h, holder } = await fleetWithLongJob(count, 22, { demandDetail, gpuReadings }, SUPERVISED);
      await dropMinimum(h);
      await h.run(7);
      expect(ids(h)).toEqual([holder.id]);
      expect(holder.prover.draining).toBe(gpuReadings !== "everywhere");

      await h.run(16);
      expect(ids(h)).toEqual([]);
      expect(interrupted(h)).toEqual([]);
      expect(await actionsOf(h, "undrain")).toEqual([]);
      expect(h.network.callsTo("create")).toHaveLength(count);
    },
  );

  it("finish a job that the queue does not count, while their GPU shows it", async () => {
    const { h, holder } = await fleetWithLongJob(2, 15, { demandDetail: "running" }, SUPERVISED);
    h.network.mount(ORIGINS.demand, async () => Response.json({ pending: 0, running: 0 }));
    await dropMinimum(h);
    await h.run(8);
    expect(ids(h)).toEqual([holder.id]);
    await h.runUntil(() => ids(h).length === 0, 8);
    expect(interrupted(h)).toEqual([]);
  });

  it("keep a long job while a tunnel that it does not need is down", async () => {
    const world = { demandDetail: "running", gpuReadings: "missing" };
    const { h, holder } = await fleetWithLongJob(1, 30, world, SUPERVISED);
    const tunnelError = "Fleetwarden cannot connect to metrics:9091";
    await h.db.instance.updateMany({ data: { tunnelError, tunnelDownSince: h.clock.now() } });
    await h.run(25, 120);
    expect(ids(h)).toEqual([holder.id]);
    expect(await openAlert(h, "tunnel_down")).toBeDefined();
  });

  it.each(["workers", "running"])(
    "are not ready on the word of vast.ai or of a queue that gives %s",
    async (demandDetail) => {
      const h = await quickHarness({
        settings: { min_instances: 1, ...SUPERVISED },
        world: { demandDetail, speaksWorkerProtocol: false },
      });
      await h.tick();
      h.network.mount(ORIGINS.worker, async () => new Response(null, { status: 503 }));
      await h.run(6);
      expect(h.world.rentals[0].phase).toBe("running");
      expect(await inState(h, "loading")).toHaveLength(1);
    },
  );
});

describe("waiting work", () => {
  it.each(["running", "pending"])(
    "that idle machines leave is blocked, with %s jobs counted",
    async (demandDetail) => {
      const { h } = await readyFleet(4, { settings: { max_instances: 4 }, world: { demandDetail } });
      h.world.state.queue.blocked = true;
      h.world.addJobs(600);
      await dropMinimum(h);
      await h.run(40, 120);
      expect(await openAlert(h, "blocked")).toBeDefined();
      expect(ids(h)).toHaveLength(1);
      expect(h.network.callsTo("create")).toHaveLength(4);
    },
  );

  it.each(["running", "pending"])(
    "that needs no GPU is not blocked, with %s jobs counted",
    async (demandDetail) => {
      const { h } = await readyFleet(2, {
        settings: { max_instances: 2 },
        world: { demandDetail, gpuReadings: "zero" },
      });
      h.world.addJobs(600);
      await dropMinimum(h);
      await h.run(80, 240);
      expect((await h.alerts()).map(({ kind }) => kind)).not.toContain("blocked");
      expect(await actionsOf(h, "drain")).toEqual([]);
    },
  );
});

describe("what is learnt from counts", () => {
  it("gives each machine its rate, and books its time as working or idle", async () => {
    const { h } = await readyFleet(2, {
      settings: { max_instances: 2 },
      world: { demandDetail: "counts", hosts: [{}, {}], jobsPerHour: 40, speaksWorkerProtocol: false },
    });
    await h.runUntil(() => h.world.rentals.every(({ phase }) => phase === "running"), 10);
    h.world.addJobs(80);
    await h.run(90, 120);
    for (const instance of await h.instances()) {
      expect(credibleJobsPerHour(instance, { jobs_per_hour: 60 }) / 40).toBeCloseTo(1, 0.7);
      const { working, idle } = await h.db.spend.findFirstOrThrow({ where: { instanceId: instance.id } });
      expect(working / (working + idle)).toBeCloseTo(2 / 3, 1);
    }
  });

  it.each(["counts", "running"])("passes a trial after its first job, with %s", async (demandDetail) => {
    const h = await quickHarness({ settings: { max_instances: 1 }, world: { demandDetail } });
    await h.tick();
    await startTrial(h.ctx, 5, "operator");
    await h.run(8);
    expect(await latestTrial(h.ctx)).toMatchObject({ outcome: "under_way" });
    h.world.addJobs(1);
    await h.runUntil(async () => (await latestTrial(h.ctx)).outcome !== "under_way", 10, 30);
    expect(await latestTrial(h.ctx)).toMatchObject({ outcome: "passed" });
  });

  it("keeps the old machine until a new image has taken a job", async () => {
    const { h, fleet } = await readyFleet(1, {
      settings: { max_instances: 2 },
      world: { demandDetail: "counts", brokenImages: ["acme/prover:2"], speaksWorkerProtocol: false },
    });
    await h.runUntil(() => h.world.rentals[0].phase === "running", 10);
    await h.set({ worker_image: "acme/prover:2" });
    h.world.addJobs(30);
    await h.run(12);
    expect(await inState(h, "running")).toMatchObject([{ id: fleet[0].id }, { image: "acme/prover:2" }]);
    expect(await readRollout(h.ctx)).toMatchObject({ isProven: false });
  });
});
