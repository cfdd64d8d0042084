import { expect, it } from "vitest";
import { readSettings } from "@/server/settings/read";
import { createHarness } from "@/test/harness";
import { chooseFirstWorkload } from "./first-workload";
import { runChecks } from "./readiness/run";

it.each([
  [["QUEUE_URL"], "generic"],
  [["DEMAND_URL"], "curio"],
  [[undefined, "doctor", "QUEUE_URL"], "generic"],
  [["QUEUE_URL", "doctor", "CURIO_DATABASE_URL"], "curio"],
  [["DEMAND_URL", "tick", "QUEUE_URL"], "curio"],
  [["QUEUE_URL", "tick", "DEMAND_URL"], "generic"],
  [[{ workload: "curio" }, "QUEUE_URL"], "curio"],
  [[{ workload: "generic" }, "DEMAND_URL"], "generic"],
])("after %j the workload is %s", async (steps, workload) => {
  const h = await createHarness();
  for (const step of steps) {
    if (step === "doctor") await runChecks(h.ctx, null);
    else if (step === "tick") await h.tick();
    else if (typeof step === "object") await h.set(step);
    else await chooseFirstWorkload(h.ctx, step);
  }
  expect((await readSettings(h.ctx)).workload).toBe(workload);
});

it("warns an older installation that has moved to a queue and kept Curio's defaults unawares", async () => {
  const h = await createHarness({ settings: { queue_kind: "bullmq" } });
  const check = async () => (await runChecks(h.ctx, null)).checks.find(({ id }) => id === "workload");
  expect(await check()).toMatchObject({ status: "warn", fix: expect.stringContaining("`generic`") });
  await h.set({ workload: "generic" });
  expect((await check()).status).toBe("pass");
});
