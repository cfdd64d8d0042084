import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { readSettings } from "@/server/settings/read";
import { updateSettings } from "@/server/settings/update";
import { writeBackup } from "@/server/setup/backup/backup";
import { restoreBackup } from "@/server/setup/backup/restore";
import { SimulatedProcess } from "@/sim/virtual/process";
import { separateDatabase, testCore, testDatabase } from "@/test/database";
import { inState, openAlert, readyFleet } from "@/test/fleet";
import { newLabel } from "./identity";

async function backUp(h) {
  const folder = mkdtempSync(join(tmpdir(), "fleetwarden-twin-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "backup.jsonl.gz");
  await writeBackup(h.ctx, await testDatabase(), path);
  return path;
}

it("pauses and pages when a second installation from its backup rents, and takes over once it is resumed", async () => {
  // Here the two tick at the same instant, and one would always be refused its listing.
  const { h } = await readyFleet(1, { world: { rateLimits: false } });
  const database = await separateDatabase();
  onTestFinished(database.close);
  const core = await testCore({ db: database.db, clock: h.clock, config: h.ctx.config });
  await restoreBackup(core, database, await backUp(h));
  const { clock, world, network } = h;
  h.processes.push(new SimulatedProcess({ seed: 2, core, clock, world, network, hasModel: false }, "twin"));
  await h.set({ max_instances: 1 });
  await h.tick();
  await updateSettings(core, { paused: false, min_instances: 3 }, "operator");
  await h.run(8);

  expect(await openAlert(h, "twin")).toMatchObject({ severity: "critical" });
  expect(h.network.callsTo("create")).toHaveLength(3);
  expect(h.network.callsTo("destroy")).toEqual([]);

  h.processes.pop().life.kill();
  await h.restart();
  await h.tick();
  expect(await openAlert(h, "twin")).toBeDefined();
  await h.set({ paused: false });
  await h.runUntil(() => h.world.rentals.length === 1, 6);
  expect(await openAlert(h, "twin")).toBeUndefined();
});

it("sees no twin after an ordinary restore, in whose pause the caps only alert", async () => {
  const { h } = await readyFleet(1, { settings: { max_instances: 1 } });
  await h.set({ paused: true });
  const path = await backUp(h);
  await h.set({ paused: false, max_instances: 3, min_instances: 2 });
  await h.tick();
  h.world.options.listLagSeconds = 150;
  await h.set({ min_instances: 3 });
  await h.tick();
  await restoreBackup(h.ctx, await testDatabase(), path);
  await h.restart();
  await h.run(6);

  expect(await inState(h, "running")).toHaveLength(3);
  expect(await openAlert(h, "twin")).toBeUndefined();
  expect((await openAlert(h, "cap_reached")).title).toMatch(/nothing is enforced/);
});

it("sees none in a replica's rentals, a very late listing, a create made twice or a stranger's instance", async () => {
  const { h } = await readyFleet(1);
  h.addReplica();
  h.world.options.listLagSeconds = 400;
  await h.set({ min_instances: 2 });
  await h.tick();
  h.world.options.listLagSeconds = 3;
  h.world.addForeignInstance(h.world.rentals[1].label);
  h.world.addForeignInstance(newLabel({ ...h.ctx, installation: { tag: "other" } }));
  await h.run(10, 120);
  expect((await h.alerts()).map(({ kind }) => kind)).not.toContain("twin");
  expect((await readSettings(h.ctx)).paused).toBe(false);
});
