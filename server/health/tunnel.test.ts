import { expect, it } from "vitest";
import { pastRentals } from "@/server/market/history";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";
import { createHarness, type Harness } from "@/test/harness";

const ERROR = "it would not listen on port 6379";

function breakTunnels(h: Harness) {
  return h.db.instance.updateMany({ data: { tunnelError: ERROR, tunnelDownSince: h.clock.now() } });
}

it("gives up a machine that can never be tunnelled, names the cause and blames no host", async () => {
  const h = await createHarness({ settings: { min_instances: 1 }, world: { startupMinutes: 600 } });
  await h.runUntil(async () => (await h.instances())[0]?.vastStatus === "running", 300, 300);
  await breakTunnels(h);
  await h.run(7);
  expect(await h.alerts()).toContainEqual(
    expect.objectContaining({ kind: "tunnel_down", detail: expect.stringContaining(ERROR) }),
  );
  expect(await h.db.diagnosis.findFirst({ orderBy: { id: "desc" } })).toMatchObject({
    finding: "degraded",
    cause: "tunnel_down",
    shared: true,
  });

  await h.runUntil(async () => (await h.instances())[0]?.state === "gone", 25, 120);
  expect((await h.instances())[0]).toMatchObject({ goneReason: expect.stringContaining(ERROR) });
  expect(await h.db.ban.count()).toBe(0);
  expect(await pastRentals(h, { ...DEFAULT_SETTINGS, worker_image: "acme/prover:1" })).toEqual([]);
});

it("keeps a machine that the queue still hears from, and clears the alert when the tunnel is back", async () => {
  const h = await createHarness({ settings: { min_instances: 1 }, world: { startupMinutes: 2 } });
  await h.runUntil(async () => (await h.instances())[0]?.state === "running", 20);
  await breakTunnels(h);
  await h.run(40, 240);
  const alert = async () => (await h.alerts()).find(({ kind }) => kind === "tunnel_down");
  expect(await h.instances()).toMatchObject([{ state: "running" }]);
  expect(await alert()).toMatchObject({ clearedAt: null });

  await h.db.instance.updateMany({ data: { tunnelError: null, tunnelDownSince: null } });
  await h.tick();
  expect((await alert())?.clearedAt).not.toBeNull();
});
