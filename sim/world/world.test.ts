import { describe, expect, it } from "vitest";
import { HOUR_MS, MINUTE_MS } from "@/server/core/clock";
import { manualClock } from "@/test/clock";
import type { WorldOptions } from "./options";
import { World } from "./world";

function worldWith(options: Partial<WorldOptions> = {}) {
  const clock = manualClock();
  const hosts = [{ dollarsPerHour: 0.4, diskDollarsPerGbMonth: 0.288, downloadDollarsPerGb: 0.01 }];
  const world = new World({
    seed: 1,
    clock,
    vastApiKey: "key",
    sshPortOf: () => 22,
    options: { hosts, ...options },
  });
  const call = (method: string, path: string, body?: object, key = "key") =>
    world.handleVast(
      new Request(`http://127.0.0.1/api${path}`, {
        method,
        headers: { authorization: `Bearer ${key}` },
        body: JSON.stringify(body),
      }),
    );
  const demand = async () => (await world.handleDemand()).json();
  return { clock, world, call, demand };
}

describe("the simulated world", () => {
  it("bills the disk from creation, the GPU once the container is up, and the download once", () => {
    const { world, clock } = worldWith();
    const { id } = world.addForeignInstance(null);
    clock.advance(65 * MINUTE_MS);
    const running = (0.1 * 65) / 60 + 0.4 + 1.44;
    expect(world.state.dollarsBilled).toBeCloseTo(running, 2);
    world.stopUnasked(id);
    clock.advance(HOUR_MS);
    expect(world.state.dollarsBilled).toBeCloseTo(running + 0.1, 2);
  });

  it("serves as many jobs whether it is looked at often or once", () => {
    const [often, once] = [600, 1].map((looks) => {
      const { world, clock } = worldWith();
      world.addForeignInstance(null);
      world.addJobs(1_000);
      for (let look = 0; look < looks; look++) {
        clock.advance((170.5 * MINUTE_MS) / looks);
        expect(world.jobsLeft).toBeGreaterThan(0);
      }
      return world.state.queue.completed;
    });
    expect([often, once]).toEqual([120, 120]);
  });

  it("gives a killed worker's jobs back, while vast.ai goes on showing it as running", async () => {
    const { world, clock, call, demand } = worldWith({ jobsPerWorker: 20 });
    world.addForeignInstance(null);
    world.addJobs(20);
    clock.advance(50.5 * MINUTE_MS);
    expect(await demand()).toMatchObject({ pending: 0, running: 20, workers: [{ id: "C.9001" }] });
    world.killWorkers();
    clock.advance(MINUTE_MS);
    expect(await demand()).toMatchObject({ pending: 20, running: 0, workers: [] });
    expect(await (await call("GET", "/v0/instances/9001/")).json()).toMatchObject({
      instances: { actual_status: "running" },
    });
  });

  it("stops every instance when the credit runs out", () => {
    const { world, clock } = worldWith({ creditDollars: 2 });
    world.addForeignInstance(null);
    clock.advance(2 * HOUR_MS);
    expect(world.rentals.map(({ phase }) => phase)).toEqual(["stopped"]);
  });

  it("is as awkward as vast.ai", async () => {
    const { call } = worldWith();
    const create = () => call("PUT", "/v0/asks/1010/", { image: "acme/w" });
    const statuses = [
      await call("GET", "/v1/instances"),
      await call("GET", "/v0/instances/"),
      await call("GET", "/v1/instances/", undefined, "wrong"),
      await create(),
      await create(),
    ].map(({ status }) => status);
    expect(statuses).toEqual([308, 410, 404, 200, 429]);
    expect(await (await call("GET", "/v1/instances/")).json()).toMatchObject({ instances: [] });
  });
});
