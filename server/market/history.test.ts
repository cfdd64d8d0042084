import { expect, it } from "vitest";
import { readyFleet } from "@/test/fleet";
import { pastRentals } from "./history";

it("holds a failure against a host only under the image that failed", async () => {
  const { h, fleet } = await readyFleet(2);
  await h.db.instance.update({
    where: { id: fleet[0].id },
    data: { startOutcome: "dud", firstReadyAt: null },
  });
  await h.db.instance.update({ where: { id: fleet[1].id }, data: { failed: true } });
  const history = (worker_image) => pastRentals(h.ctx, { jobs_per_hour: 60, worker_image });

  expect(await history("acme/prover:1")).toMatchObject([{ startupMinutes: null }, { failed: true }]);
  expect(await history("acme/prover:2")).toMatchObject([{ hostId: fleet[1].hostId, failed: false }]);
});
