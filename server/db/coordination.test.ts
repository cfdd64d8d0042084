import { describe, expect, it } from "vitest";
import { z } from "zod";
import { HOUR_MS } from "@/server/core/clock";
import { manualClock, testCore } from "@/test/database";
import { describePostgres } from "@/test/postgres";
import { defineFact } from "./facts";
import { ensureInstallation } from "./installation";
import { acquireLease, assertLease, releaseLease, renewLease, revokeLease, voidLeases } from "./lease";
import { databasePacer } from "./pace";
import { transaction } from "./transaction";

const TTL = 10_000;
const fact = defineFact("probe", z.unknown(), "unset");

describe("on the embedded database", () => sameOnBoth(() => testCore()));

describePostgres("on PostgreSQL", (server) => {
  const newCore = async () => testCore({ db: (await server.createDatabase()).db });
  sameOnBoth(newCore);

  it("gives a lease to one of many replicas that ask at once", async () => {
    const core = await newCore();
    const asks = Array.from({ length: 30 }, (_, n) =>
      acquireLease({ ...core, processId: `p${n}` }, "job", TTL),
    );
    expect((await Promise.all(asks)).filter(Boolean)).toHaveLength(1);
  });

  it("keeps a lease from changing hands while its holder is writing", async () => {
    const core = await newCore();
    const lease = await acquireLease(core, "job", TTL);
    core.clock.advance(TTL);
    let takeover;
    await transaction(core, async (tx) => {
      await assertLease(tx, lease);
      takeover = acquireLease({ ...core, processId: "other" }, "job", TTL);
      const blocked = () => core.db.$queryRaw`SELECT 1 FROM pg_locks WHERE NOT granted`;
      await expect.poll(blocked, { timeout: 20_000 }).toHaveLength(1);
    });
    expect(await takeover).toMatchObject({ fence: lease.fence + 1 });
  });

  it("lets replicas that start together migrate once and agree on one installation", async () => {
    const url = await server.createEmptyDatabase();
    const replicas = await Promise.all([1, 2, 3].map(() => server.connect(url)));
    const identities = await Promise.all(replicas.map(({ db }) => ensureInstallation(db, manualClock())));
    expect(new Set(identities.map(({ secret }) => secret)).size).toBe(1);
  });

  it("stores the instant that it was given, whatever the server's time zone", async () => {
    const core = await newCore();
    const [{ ms }] = await core.db.$queryRaw`
      SELECT extract(epoch FROM "createdAt")::float8 * 1000 AS ms FROM "Installation"`;
    expect(ms).toBe(core.clock.now().getTime());
  });
});

function sameOnBoth(newCore) {
  it("commits a nested transaction with the outer one, and signals only then", async () => {
    const core = await newCore();
    await transaction(core, async (outer) => {
      await transaction(outer, async (inner) => {
        await fact.write(inner, 1);
        inner.signals.nudge("action");
        inner.signals.changed();
      });
      expect(core.signals).toMatchObject({ nudges: [], changes: 0 });
    });
    expect(await fact.read(core)).toBe(1);
    expect(core.signals).toMatchObject({ nudges: ["action"], changes: 1 });
  });

  it("rolls a nested transaction back with the outer one, and signals nothing", async () => {
    const core = await newCore();
    const failing = transaction(core, async (outer) => {
      await transaction(outer, (inner) => fact.write(inner, 1));
      outer.signals.changed();
      throw new Error("changed my mind");
    });
    await expect(failing).rejects.toThrow("changed my mind");
    expect(await fact.read(core)).toBe("unset");
    expect(core.signals.changes).toBe(0);
  });

  it("keeps another caller's write out of a transaction that rolls back", async () => {
    const core = await newCore();
    let outside;
    const failing = transaction(core, async (tx) => {
      outside = fact.write(core, "kept");
      await tx.db.setting.create({ data: { key: "paused", value: true } });
      throw new Error("changed my mind");
    });
    await expect(failing).rejects.toThrow("changed my mind");
    await outside;
    expect(await fact.read(core)).toBe("kept");
    expect(await core.db.setting.count()).toBe(0);
  });

  it("reports a commit that fails", async () => {
    const core = await newCore();
    const failing = transaction(core, async ({ db }) => {
      await db.$executeRaw`CREATE TEMP TABLE late (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)`;
      await db.$executeRaw`INSERT INTO late VALUES (1), (1)`;
    });
    await expect(failing).rejects.toThrow(/unique/i);
  });

  it("reads back any JSON as a fact", async () => {
    const core = await newCore();
    for (const value of [null, "12", "", false, 0, [1, [2]], { "quote'\"": "é😀" }]) {
      await fact.write(core, value);
      expect(await fact.read(core)).toEqual(value);
    }
  });

  it("holds a lease until it expires, and then fences its former holder out", async () => {
    const core = await newCore();
    const other = { ...core, processId: "other" };
    const lease = await acquireLease(core, "job", TTL);
    core.clock.advance(TTL - 1);
    expect(await renewLease(core, lease, TTL)).toBe(true);
    core.clock.advance(TTL - 1);
    expect(await acquireLease(other, "job", TTL)).toBeNull();

    core.clock.advance(1);
    const taken = await acquireLease(other, "job", TTL);
    expect(await renewLease(core, lease, TTL)).toBe(false);
    await expect(assertLease(core, lease)).rejects.toMatchObject({ code: "lease_lost" });
    await releaseLease(core, lease);
    await assertLease(other, taken);
  });

  it("renews its holder's lease, unless the job must exclude itself", async () => {
    const core = await newCore();
    const lease = await acquireLease(core, "job", TTL);
    expect(await acquireLease(core, "job", TTL)).toEqual(lease);
    expect(await acquireLease(core, "job", TTL, { reentrant: false })).toBeNull();
  });

  it("fences out a lease that was released, revoked or voided, even from the same process", async () => {
    const core = await newCore();
    for (const end of [
      releaseLease,
      () => revokeLease(core, "job"),
      () => voidLeases(core, core.processId),
    ]) {
      const lease = await acquireLease(core, "job", TTL);
      await end(core, lease);
      expect(await acquireLease(core, "job", TTL)).not.toBeNull();
      expect(await renewLease(core, lease, TTL)).toBe(false);
    }
  });

  it("spaces turns taken at once, by key, and saves none up", async () => {
    const core = await newCore();
    const waits = await Promise.all(Array.from({ length: 8 }, () => databasePacer(core)("create", 250)));
    expect(waits.sort((a, b) => a - b)).toEqual([0, 250, 500, 750, 1000, 1250, 1500, 1750]);
    const pace = databasePacer(core);
    expect(await pace("destroy", 250)).toBe(0);
    core.clock.advance(HOUR_MS);
    expect([await pace("create", 250), await pace("create", 250)]).toEqual([0, 250]);
  });

  it("does not wait out a lease or a turn after the clock is set back", async () => {
    const core = await newCore();
    await acquireLease(core, "job", TTL);
    await databasePacer(core)("create", 250);
    core.clock.advance(-HOUR_MS);
    expect(await acquireLease({ ...core, processId: "other" }, "job", TTL)).not.toBeNull();
    expect(await databasePacer(core)("create", 250)).toBe(0);
  });
}
