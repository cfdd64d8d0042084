import { describe, expect, it } from "vitest";
import { activeBans } from "@/server/market/bans";
import { quickHarness } from "@/test/fleet";
import { scripts } from "@/test/harness";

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
