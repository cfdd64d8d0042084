import { expect, it } from "vitest";
import { testApi } from "@/test/api";
import { testCore } from "@/test/database";
import { quickHarness } from "@/test/fleet";
import { activeBans, banHost, liftPlannerBans } from "./bans";
import { findOffers } from "./offers";

it("lets the bans of 45 hosts that each failed once expire, and counts what they removed meanwhile", async () => {
  const hosts = Array.from({ length: 45 }, () => ({ defect: "unrentable" }));
  const h = await quickHarness({ world: { hosts, searchLagSeconds: Infinity } });
  h.world.addJobs(2_000);
  await h.runUntil(async () => (await activeBans(h.ctx)).length === 45, 25);
  await h.set({ paused: true });
  await h.tick();
  const during = await findOffers(h.ctx);
  expect(during.offers).toEqual([]);
  const rowsSearched = Math.min(45, h.network.callsTo("search").at(-1).body.limit);
  expect(during.removed).toEqual({ host_excluded: rowsSearched });

  h.clock.advance(3_600_000);
  expect((await findOffers(h.ctx)).offers.length).toBeGreaterThan(0);
});

it("keeps a person's reason and name on a ban, whoever bans the host again", async () => {
  const core = await testCore();
  const ban = (actor, hours, reason?) => banHost(core, { hostId: 1, actor, hours, reason });
  await ban("operator:laptop", 24, "It overheats.");
  expect(await ban("planner", 48, "It failed.")).toMatchObject({
    actor: "operator:laptop",
    reason: "It overheats.",
  });
  await liftPlannerBans(core, [{ hostId: 1 }]);
  expect(await ban("operator", 1)).toMatchObject({ actor: "operator", reason: "It overheats." });
  core.clock.advance(3_600_000);
  expect(await ban("operator", 1)).toMatchObject({ reason: "Banned by hand." });
});

it("offers a host again as soon as its ban is lifted", async () => {
  const h = await quickHarness();
  const { offers } = testApi(h.ctx).trpc;
  const hosts = async () => (await offers.list({})).offers.map(({ host_id }) => host_id);
  await offers.search({});
  const [host_id] = await hosts();
  await offers.ban({ host_id, hours: 24 });
  h.clock.advance(60_000);
  await offers.search({});
  expect(await hosts()).not.toContain(host_id);
  await offers.liftBan({ host_id });
  expect(await hosts()).toContain(host_id);
});
