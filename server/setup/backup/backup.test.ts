import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, describe, expect, it, onTestFinished } from "vitest";
import { requestAction } from "@/server/actions/gate";
import { nextRunId } from "@/server/agent/run-counter";
import { handleWorkerRequest } from "@/server/api/worker/routes";
import { readMigrations } from "@/server/db/migrations";
import { Prisma } from "@/server/db/types";
import { letCapsOnlyAlert } from "@/server/settings/caps-in-pause";
import { readSettings } from "@/server/settings/read";
import { scriptedModel } from "@/sim/sandbox/model/scripted-model";
import { testApi } from "@/test/api";
import { testCore, testDatabase } from "@/test/database";
import { createHarness } from "@/test/harness";
import { describePostgres } from "@/test/postgres";
import { writeBackup } from "./backup";
import { readHeader, verifyBackup } from "./format";
import { restoreBackup } from "./restore";
import { STAGE, stageBackup } from "./stage";

const OPERATOR = { actor: "operator", reason: "test" } as const;
const AWKWARD = 'it\'s "quoted", \\ {braced}\t\n\u2028 é 😀';

const embedded = await testDatabase();
const folder = mkdtempSync(join(tmpdir(), "backup-"));
const path = join(folder, "backup.gz");
afterAll(() => rmSync(folder, { recursive: true }));

/** A fleet that has worked for a while, so that most tables hold something. */
async function workingFleet() {
  const world = { startupMinutes: 3, logPushSeconds: 60 };
  const h = await createHarness({ world, model: scriptedModel, settings: { max_instances: 2 } });
  h.world.addJobs(500);
  await h.run(6, 120);
  return h;
}

async function everyRow(db) {
  const rows = {};
  for (const table of Object.values(Prisma.ModelName)) {
    const found = await db.$queryRawUnsafe(`SELECT to_jsonb(t)::text AS row FROM "${table}" t`);
    rows[table] = found.map(({ row }) => row).sort();
  }
  return rows;
}

function rewrite(edit: (lines: string[]) => unknown) {
  const lines = gunzipSync(readFileSync(path)).toString().split("\n");
  edit(lines);
  writeFileSync(path, gzipSync(lines.join("\n")));
}

describePostgres("from the embedded database to PostgreSQL", (server) => {
  it("every value arrives as it was, through the API of a running server", async () => {
    const h = await workingFleet();
    await h.set({ paused: true, max_dollars_per_job: 0.1 + 0.2, worker_onstart: AWKWARD });
    await h.set({ worker_image: null });
    const at = h.clock.now();
    await h.db.diagnosis.create({
      data: {
        instanceId: 1,
        requestedBy: "operator",
        reason: "",
        requestedAt: at,
        lines: [AWKWARD, "NULL", ""],
        measures: Prisma.JsonNull,
      },
    });
    const response = await testApi(h.ctx, { database: embedded }).rest("GET", "/api/backup");
    writeFileSync(path, Buffer.from(await response.arrayBuffer()));

    const target = await server.createDatabase();
    await restoreBackup(await testCore({ db: target.db }), target, path);
    // A restore makes one change on purpose: in the pause that it leaves, caps only alert.
    await letCapsOnlyAlert(h.ctx);
    const { Lease: _, ...before } = await everyRow(h.db);
    expect(await everyRow(target.db)).toMatchObject(before);
    for (const table of ["Action", "Instance", "AgentRun", "LogChunk", "Spend", "Registration", "Fact"]) {
      expect(before[table], table).not.toEqual([]);
    }
  });

  it("a restore is refused while a replica runs", async () => {
    const target = await server.createDatabase();
    const core = await testCore({ db: target.db });
    await writeBackup(core, target, path);
    onTestFinished(target.showPresence("replica"));
    const locks = () => core.db.$queryRaw`SELECT 1 FROM pg_locks WHERE locktype = 'advisory'`;
    await expect.poll(locks, { timeout: 30_000 }).toHaveLength(2);
    await expect(restoreBackup(core, target, path)).rejects.toMatchObject({ code: "database_in_use" });
  });
});

describe("after a restore", () => {
  it("nothing that was pending or waiting for approval is carried out", async () => {
    const h = await workingFleet();
    await h.set({ autonomy: "approve", max_instances: 4 });
    await h.tick();
    const [first] = await h.instances();
    await requestAction(h.ctx, { kind: "destroy", instanceId: first.id, force: true }, OPERATOR);
    await requestAction(h.ctx, { kind: "rent", count: 1 }, OPERATOR);
    const open = () => h.db.action.findMany({ where: { status: { in: ["pending", "awaiting_approval"] } } });
    expect(new Set((await open()).map(({ status }) => status)).size).toBe(2);
    await writeBackup(h.ctx, embedded, path);

    await restoreBackup(h.ctx, embedded, path);
    expect(await readSettings(h.ctx)).toMatchObject({ paused: true, autonomy: "approve" });
    const events = h.world.state.events.length;
    await h.run(4, 120);
    expect([await open(), h.world.state.events.length]).toEqual([[], events]);
  });

  it("newer instances are found by their labels, their cost is counted, their tokens work, and no id is given again", async () => {
    const h = await workingFleet();
    await writeBackup(h.ctx, embedded, path);
    await h.set({ max_instances: 3 });
    await h.runUntil(async () => (await h.instances())[2]?.runnerId, 10);
    await h.tick(600);
    const newer = (await h.instances())[2];
    const lastRunId = (await nextRunId(h.ctx)) - 1;

    // Empty the database, so that the restore cannot learn the last ids from its sequences.
    await embedded.reset();
    await restoreBackup(h.ctx, embedded, path);
    expect(await nextRunId(h.ctx)).toBeGreaterThan(lastRunId);
    await h.tick();
    expect(await h.instances()).toMatchObject([{}, {}, { vastId: newer.vastId, managed: true }]);
    expect((await h.instances())[2].dollarsSpent).toBeGreaterThanOrEqual(newer.dollarsSpent);

    const authorization = `Bearer ${h.world.rental(newer.vastId).env.FLEETWARDEN_WORKER_TOKEN}`;
    const body = JSON.stringify({ label: `C.${newer.vastId}` });
    const request = new Request("http://127.0.0.1/register", {
      method: "POST",
      headers: { authorization },
      body,
    });
    const registered = await (await handleWorkerRequest(h.ctx, request, "127.0.0.1")).json();
    expect(registered.uuid).toBe(newer.workerUuid);
    expect(registered.runner_id).toBeGreaterThan(newer.runnerId);
  });

  it("a token that was revoked since the backup stays revoked", async () => {
    const core = await testCore();
    const at = core.clock.now();
    await core.db.token.create({
      data: { name: "ci", role: "operator", hash: "h", createdBy: "operator", createdAt: at },
    });
    await writeBackup(core, embedded, path);
    await core.db.token.updateMany({ data: { revokedAt: at } });
    await restoreBackup(core, embedded, path);
    expect(await core.db.token.findMany()).toMatchObject([{ revokedAt: at }]);
  });
});

describe("a backup", () => {
  it("can be read by its owner alone", async () => {
    const own = join(folder, "own.gz");
    await writeBackup(await testCore(), embedded, own);
    expect(statSync(own).mode & 0o777).toBe(0o600);
    expect(await verifyBackup(own)).toBe(1);
  });

  it("that has been damaged anywhere is refused as such, or still has every row", async () => {
    await writeBackup((await createHarness()).ctx, embedded, path);
    const [whole, rows] = [readFileSync(path), await verifyBackup(path)];
    const damage = fc.record({ at: fc.nat(), length: fc.nat(40), put: fc.uint8Array({ maxLength: 4 }) });
    const property = fc.asyncProperty(damage, fc.boolean(), async ({ at, length, put }, isInside) => {
      const bytes = isInside ? gunzipSync(whole) : whole;
      const from = at % bytes.length;
      const damaged = Buffer.concat([bytes.subarray(0, from), put, bytes.subarray(from + length)]);
      writeFileSync(path, isInside ? gzipSync(damaged) : damaged);
      expect([rows, "invalid_backup"]).toContain(await verifyBackup(path).catch((error) => error.code));
    });
    await fc.assert(property, { seed: 3, numRuns: 200 });
  });

  it("from an older release is migrated as it is loaded", async () => {
    const core = await testCore();
    await writeBackup(core, embedded, path);
    const header = await readHeader(path);
    const later = { name: "9001_later", sql: 'ALTER TABLE "Installation" RENAME tag TO mark', checksum: "a" };
    const { rows } = await embedded.inSession(async (session) => {
      await stageBackup(session, { path, header, ageMs: 0 }, [...readMigrations(), later]);
      return session.query(`SELECT mark FROM ${STAGE}."Installation"`);
    });
    expect(rows).toEqual([{ mark: core.installation.tag }]);
  });

  const editHeader = (from, to) => () => rewrite((lines) => lines.splice(0, 1, lines[0].replace(from, to)));
  it.each([
    [
      "from a newer release",
      editHeader('"migrations":[', '"migrations":[{"name":"9_x","checksum":""},'),
      "newer release",
    ],
    ["of the sandbox", editHeader('"live"', '"sandbox"'), "never mixes"],
    ["of another installation, over rented machines", editHeader('"test"', '"other"'), "1 machine rented"],
    ["that was cut short", () => writeFileSync(path, readFileSync(path).subarray(0, -20)), "unexpected end"],
    [
      "that lacks a row",
      () =>
        rewrite((lines) =>
          lines.splice(
            lines.findIndex((line) => line[0] === "["),
            1,
          ),
        ),
      "incomplete",
    ],
    ["that is some other file", () => writeFileSync(path, "minute,arrivals\n"), "not gzipped"],
    ["that is missing", () => rmSync(path), "no such file"],
  ])("%s is refused, and nothing changes", async (_, spoil, message) => {
    const h = await createHarness();
    await writeBackup(h.ctx, embedded, path);
    await h.tick();
    await requestAction(h.ctx, { kind: "rent", count: 1 }, OPERATOR);
    const before = await everyRow(h.db);
    spoil();
    await expect(restoreBackup(h.ctx, embedded, path)).rejects.toThrow(message);
    expect(await everyRow(h.db)).toEqual(before);
  });
});
