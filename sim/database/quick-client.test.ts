import { afterAll, beforeEach, expect, it } from "vitest";
import { z } from "zod";
import { defineFact } from "@/server/db/facts";
import { prismaOnPglite } from "@/server/db/pglite-client";
import { migratedPglite, resetDatabase } from "@/test/database";
import { createHarness } from "@/test/harness";
import { quickClient } from "./quick-client";

const pglite = await migratedPglite();
const db = quickClient(pglite);
const plain = prismaOnPglite(pglite);
beforeEach(() => resetDatabase(db));
afterAll(() => pglite.close());

const ban = (hostId) => ({
  hostId,
  reason: "",
  actor: "operator",
  createdAt: new Date(0),
  expiresAt: new Date(1),
});

it("takes a fleet through a wave of work exactly as Prisma does", async () => {
  const serve = async (client) => {
    await resetDatabase(client);
    const h = await createHarness({
      db: client,
      settings: {
        max_instances: 2,
        startup_minutes: 2,
        max_idle_minutes: 0,
        max_stopped_hours: 0,
        wait_target_minutes: 2,
      },
      world: { startupMinutes: 2, hosts: 4 },
    });
    h.world.addJobs(4);
    await h.run(16, 120);
    const instances = await plain.instance.findMany({ orderBy: { id: "asc" } });
    return {
      instances,
      actions: await h.actions(),
      facts: await plain.fact.findMany({ orderBy: { key: "asc" } }),
    };
  };
  const expected = await serve(plain);
  expect(expected.instances).toMatchObject([{ state: "gone" }, { state: "gone" }]);
  expect(await serve(db)).toEqual(expected);
});

it("forgets what it read inside a transaction that is rolled back", async () => {
  const failing = db.$transaction(async (tx) => {
    await tx.ban.create({ data: ban(1) });
    expect(await tx.ban.count()).toBe(1);
    throw new Error("undone");
  });
  expect(await Promise.allSettled([failing, db.ban.count()])).toMatchObject([
    { reason: { message: "undone" } },
    { value: 0 },
  ]);
});

it("sees a fact change, however it is written, and gives each reader its own copy", async () => {
  const fact = defineFact("list", z.array(z.number()), [0]);
  await fact.write({ db }, [1]);
  (await fact.read({ db })).push(2);
  expect(await fact.read({ db })).toEqual([1]);
  expect(await db.fact.findMany()).toMatchObject([{ value: [1] }]);
  await fact.write({ db }, [3]);
  expect(await db.fact.findMany()).toMatchObject([{ value: [3] }]);
  expect(await fact.read({ db })).toEqual([3]);
  await db.fact.updateMany({ data: { value: [4] } });
  expect(await fact.read({ db })).toEqual([4]);
});

it("reads by a BigInt, as the logs do", async () => {
  expect(await db.logChunk.findMany({ where: { id: { gt: 0n } } })).toEqual([]);
});
