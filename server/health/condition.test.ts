import { describe, expect, it } from "vitest";
import { ask, inState, quickHarness } from "@/test/fleet";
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
