import { describe, expect, it } from "vitest";
import { activeBans } from "@/server/market/bans";
import { overviewReport } from "@/server/reports/overview";
import { ask, inState, openAlert, quickHarness, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";

describe("a new machine that vast.ai means to be stopped", () => {
  it.each(["loading", "created", null])(
    "is replaced at once when its status is %s",
    async (actual_status) => {
      const settings = { startup_minutes: 50, min_instances: 3, max_instances: 4, tick_seconds: 20 };
      const h = await quickHarness({ settings, world: { startupMinutes: 50 } });
      const stopped = {
        actual_status,
        intended_status: "stopped",
        cur_state: "stopped",
        next_state: "stopped",
      };
      const edit = (row) => (row?.id === 9001 ? { ...row, ...stopped } : row);
      h.network.intercept(
        "list",
        scripts.edit((body) => ({ ...body, instances: body.instances.map(edit) })),
      );
      h.network.intercept(
        "show",
        scripts.edit((body) => ({ instances: edit(body.instances) })),
      );
      await h.run(2);
      expect(h.world.rentals.map(({ id }) => id)).toEqual([9002, 9003, 9004]);
      expect((await h.instances())[0].goneReason).toMatch(/never start/);
    },
  );

  it("is kept when it was the operator who stopped it", async () => {
    const h = await quickHarness({ settings: { startup_minutes: 50 }, world: { startupMinutes: 50 } });
    await ask(h, "operator", { kind: "rent", count: 1 });
    await h.run(2);
    await ask(h, "operator", { kind: "stop", instanceId: 1, force: true });
    await h.run(2, 20);
    expect(await inState(h, "stopped")).toHaveLength(1);
  });
});

describe("an offer whose create comes to nothing", () => {
  const settings = { min_instances: 1, max_instances: 1 };

  it.each([
    ["answers 500", scripts.reply(500)],
    ["times out", scripts.timeOut],
    ["names an instance that never appears", scripts.reply(200, { success: true, new_contract: 777 })],
  ])("gives way to another at the next try, when it %s", async (_, script) => {
    const h = await quickHarness({ settings, world: { hosts: [{ dollarsPerHour: 0.2 }, {}] } });
    h.network.intercept("create", script, { when: ({ id }) => id === h.network.callsTo("create")[0].id });
    await h.runUntil(() => h.world.rentals.length === 1, 12, 120);
    expect(h.network.callsTo("create")).toHaveLength(2);
    expect(await activeBans(h.ctx)).toEqual([]);
  });

  it("is tried again when there is no other", async () => {
    const h = await quickHarness({ settings, world: { hosts: [{}] } });
    h.network.intercept("create", scripts.reply(500), { times: 1 });
    await h.runUntil(() => h.world.rentals.length === 1, 12, 120);
  });
});

it("keeps a disk that the operator stopped long past max_stopped_hours, and shows what it has cost", async () => {
  const { h, fleet } = await readyFleet(1, { settings: { max_stopped_hours: 8 } });
  const disks = async () => (await overviewReport(h.ctx)).needs.filter(({ key }) => key.startsWith("disk"));
  await h.set({ min_instances: 0 });
  await ask(h, "operator", { kind: "stop", instanceId: fleet[0].id, force: true });
  await h.run(2);
  expect(await disks()).toEqual([]);
  await h.run(24 * 60, 8 * 3_600);
  expect(h.world.rentals).toMatchObject([{ phase: "stopped" }]);
  expect(await disks()).toMatchObject([{ title: expect.stringContaining("9001 has cost $1.20") }]);
});

describe("a running machine's price", () => {
  const world = { hosts: [{}, {}] };

  it("is reported when it triples, and the machine is replaced once another works", async () => {
    const { h } = await readyFleet(1, { world });
    h.world.rentals[0].host.dollarsPerHour *= 3;
    await h.tick();
    expect((await openAlert(h, "price_rise")).detail).toMatch(/\$1\.40 an hour, up from \$0\.50/);
    await h.runUntil(async () => (await inState(h, "draining")).length === 1, 8);
    expect(await inState(h, "running")).toMatchObject([{ vastId: 9002 }]);
    await h.run(4);
    expect(h.world.rentals).toMatchObject([{ id: 9002 }]);
    expect(await openAlert(h, "price_rise")).toBeUndefined();
  });

  it("is reported when it creeps past offer_filter, and the machine stays since a start-up would cost more", async () => {
    const { h } = await readyFleet(1, { world, settings: { offer_filter: "dph<=0.52" } });
    h.world.rentals[0].host.dollarsPerHour += 0.03;
    await h.run(4);
    expect(await openAlert(h, "price_rise")).toBeDefined();
    expect(h.network.callsTo("create")).toHaveLength(1);
  });
});
