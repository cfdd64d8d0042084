import { expect, it } from "vitest";
import { readSettings } from "@/server/settings/read";
import { readyFleet } from "@/test/fleet";
import { Tick } from "./tick";

it("bounds a tick's requests, and lets none that are always held back crowd out a cap's", async () => {
  const { h, fleet } = await readyFleet(1);
  await h.set({ max_instances: 0 });
  const tick = new Tick(h.ctx, { instances: fleet }, await readSettings(h.ctx));
  const destroy = (cause) => tick.ask({ kind: "destroy", instanceId: fleet[0].id, cause }, "a test");

  for (let asked = 0; asked < 50; asked++) expect(await destroy("unhealthy")).toMatchObject({ status: 428 });
  expect(await destroy("unhealthy")).toBeNull();
  expect(tick.complete).toBe(false);
  expect(await destroy("cap")).toMatchObject({ outcome: "admitted" });
});
