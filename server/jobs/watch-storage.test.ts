import fs from "node:fs";
import { afterEach, expect, it, vi } from "vitest";
import { handleWorkerRequest } from "@/server/api/worker/routes";
import { SECOND_MS } from "@/server/core/clock";
import { MEGABYTE, storageFact } from "@/server/db/disk";
import { testCore } from "@/test/database";
import { createHarness } from "@/test/harness";
import { describePostgres } from "@/test/postgres";
import { startReceiver } from "@/test/receiver";
import { createStorageWatch } from "./watch-storage";

afterEach(() => void vi.restoreAllMocks());

it("stops renting while the disk is nearly full, and rents again when there is room", async () => {
  const h = await createHarness();
  const check = createStorageWatch(h.ctx, { kind: "embedded", folder: "/data" });
  const statfs = vi.spyOn(fs, "statfsSync").mockReturnValue({ bavail: 150, bsize: MEGABYTE });
  h.world.addJobs(200);
  await check();
  await h.run(3);
  expect(h.world.rentals).toEqual([]);
  expect(await h.actions()).toMatchObject([{ status: "refused", outcome: expect.stringContaining("/data") }]);
  expect(await h.alerts()).toContainEqual(expect.objectContaining({ kind: "storage", clearedAt: null }));

  statfs.mockReturnValue({ bavail: 5_000, bsize: MEGABYTE });
  await check();
  await h.runUntil(() => h.world.rentals.length > 0, 3);
  expect(await h.db.alert.count({ where: { kind: "storage", clearedAt: null } })).toBe(0);
});

it("stops renting when the embedded database's folder has been removed from under it", async () => {
  const h = await createHarness();
  h.world.addJobs(200);
  await createStorageWatch(h.ctx, { kind: "embedded", folder: "/no/such/folder" })();
  await h.run(2);
  expect(h.world.rentals).toEqual([]);
  expect(await h.alerts()).toContainEqual(
    expect.objectContaining({ key: "storage:folder", clearedAt: null }),
  );
});

describePostgres("when the database is lost", (server) => {
  it("a server that has come back empty counts as an outage, and workers are told to try again", async () => {
    const database = await server.createDatabase();
    const core = await testCore({ db: database.db });
    const logged = vi.spyOn(core.log, "error");
    await core.db.$executeRaw`DROP SCHEMA public CASCADE`;

    await createStorageWatch(core, database)();
    const call = new Request("http://127.0.0.1/runner-id?uuid=any");
    expect((await handleWorkerRequest(core, call, "127.0.0.1")).status).toBe(503);
    expect(logged.mock.calls).toEqual([[expect.stringMatching(/does not exist.*Nothing is rented/)]]);
  });

  it("the operator is paged once after a minute, and told when it is back", async () => {
    const database = await server.createDatabase();
    const slack = await startReceiver();
    const core = await testCore({ db: database.db });
    const config = { ...core.config, alerts: { ...core.config.alerts, slackUrl: slack.url } };
    const logged = vi.spyOn(core.log, "error");
    const check = createStorageWatch({ ...core, config, fetch }, database);
    const pagesAfter = async (seconds: number) => {
      core.clock.advance(seconds * SECOND_MS);
      await check();
      return slack.requests.splice(0).map(({ body }) => body);
    };

    await server.crash();
    expect([await pagesAfter(0), await pagesAfter(59)]).toEqual([[], []]);
    expect(await pagesAfter(1)).toEqual([expect.stringMatching(/Critical.*cannot write to its database/)]);
    expect(await pagesAfter(60)).toEqual([]);
    expect(logged.mock.calls).toEqual([[expect.stringContaining("Nothing is rented")]]);

    await server.resume();
    expect(await pagesAfter(5)).toEqual([expect.stringContaining("Cleared")]);
    expect(core.signals.nudges).toContain("reconcile");
    expect(await storageFact.read(core)).toEqual({ problem: null });
  });
});
