import { pino } from "pino";
import { expect, it, onTestFinished, vi } from "vitest";
import { createSignalHub } from "@/server/jobs/signal-hub";
import { testCore } from "@/test/database";
import { describePostgres } from "@/test/postgres";
import { storageProblem } from "./failure";
import { acquireLease, assertLease, voidAbandonedLeases } from "./lease";
import { openDatabase } from "./open";
import { transaction } from "./transaction";

const log = pino({ level: "silent" });
const SOON = { timeout: 30_000 };

it("refuses a URL that names another schema", async () => {
  const url = "postgresql://127.0.0.1:9/db?schema=other";
  await expect(openDatabase({ url }, log)).rejects.toThrow("DATABASE_URL names a schema");
});

describePostgres("a PostgreSQL server", (server) => {
  async function startReplica(url: string) {
    const hub = createSignalHub(await server.connect(url), log);
    onTestFinished(() => hub.close());
    const heard: string[] = [];
    hub.onChange(() => heard.push("changed"));
    hub.onNudge((job) => heard.push(job));
    await expect.poll(() => heard.splice(0), SOON).toEqual(["changed"]);
    return { hub, heard };
  }

  it("names DATABASE_URL and the cause when it cannot connect", async () => {
    const url = (await server.createEmptyDatabase()).replace("postgres@", "stranger:hunter2hunter2@");
    const error = await openDatabase({ url }, log).catch((error) => error);
    expect(error.message).toMatch(/DATABASE_URL: role "stranger" does not exist/);
    expect(error.message).not.toContain("hunter2");
  });

  it("carries each signal to the other replica, and not back to its sender", async () => {
    const { url } = await server.createDatabase();
    const [a, b] = [await startReplica(url), await startReplica(url)];
    a.hub.changed();
    a.hub.nudge("action");
    await expect.poll(() => b.heard, SOON).toEqual(["changed", "action"]);
    b.hub.nudge("agent");
    await expect.poll(() => a.heard, SOON).toEqual(["changed", "action", "agent"]);
  });

  it("says that the database is away, then works and listens again when it is back", async () => {
    const { url, db } = await server.createDatabase();
    const core = await testCore({ db });
    const [a, b] = [await startReplica(url), await startReplica(url)];

    const interrupted = () =>
      transaction(core, async (tx) => {
        await tx.db.fact.create({ data: { key: "lost", value: 1 } });
        await server.crash();
      });
    const attempts = [
      interrupted,
      () => db.fact.count(),
      () => db.$queryRaw`SELECT 1`,
      () => transaction(core, vi.fn()),
    ];
    for (const attempt of attempts) {
      const error = await attempt().catch((error) => error);
      expect(storageProblem(error), String(error)).toMatchObject({
        status: 503,
        code: "database_unavailable",
      });
    }

    await server.resume();
    expect(await db.fact.count()).toBe(0);
    await expect.poll(() => b.heard, SOON).toEqual(["changed"]);
    a.hub.nudge("reconcile");
    await expect.poll(() => b.heard, SOON).toContain("reconcile");
  });

  it("frees a replica's lease as soon as its connection is gone, and no sooner", async () => {
    const database = await server.createDatabase();
    const core = await testCore({ db: database.db });
    const leave = (await server.connect(database.url)).showPresence("other");
    const locks = () => core.db.$queryRaw`SELECT 1 FROM pg_locks WHERE locktype = 'advisory'`;
    await expect.poll(locks, SOON).toHaveLength(2);
    await acquireLease({ ...core, processId: "other" }, "theirs", 3_600_000);
    const ours = await acquireLease(core, "ours", 3_600_000);
    expect(await voidAbandonedLeases(core)).toBe(false);

    await leave();
    await expect.poll(() => voidAbandonedLeases(core), SOON).toBe(true);
    expect(await acquireLease(core, "theirs", 1_000)).not.toBeNull();
    await assertLease(core, ours);
  });

  it("takes no ordinary error for an outage", async () => {
    const { db } = await server.createDatabase();
    const error = await db.$queryRaw`SELECT 1 / 0`.catch((error) => error);
    const refused = await fetch("http://127.0.0.1:9").catch((error) => error);
    expect([storageProblem(error), storageProblem(refused)]).toEqual([null, null]);
  });
});
