import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { afterAll, afterEach, expect, it, vi } from "vitest";
import { testCore } from "@/test/database";
import { storageProblem } from "./failure";
import { acquireLease } from "./lease";
import { maintain } from "./maintain";
import { openDatabase } from "./open";
import { transaction } from "./transaction";

const log = pino({ level: "silent" });
const dataDir = fs.mkdtempSync(join(tmpdir(), "embedded-"));
// What a first start leaves when it is killed half way.
fs.mkdirSync(join(dataDir, "database.new"));
fs.writeFileSync(join(dataDir, "database.new", "PG_VERSION"), "19");

let database = await openDatabase({ dataDir }, log);
let core = await testCore({ db: database.db });
const write = (key: string) => transaction(core, ({ db }) => db.fact.create({ data: { key, value: 1 } }));
const countKeys = (prefix: string) => core.db.fact.count({ where: { key: { startsWith: prefix } } });

afterEach(() => void vi.restoreAllMocks());
afterAll(async () => {
  await database.close();
  fs.rmSync(dataDir, { recursive: true });
});

it("creates the database whole, over the remains of an earlier try", () => {
  expect(fs.readdirSync(dataDir).sort()).toEqual(["database", "lock"]);
});

it("syncs every commit to the disk", async () => {
  const fsync = vi.spyOn(fs, "fsyncSync");
  for (let commit = 1; commit <= 100; commit++) {
    const before = fsync.mock.calls.length;
    await write(`synced ${commit}`);
    expect(fsync.mock.calls.length).toBeGreaterThan(before);
  }
});

it("lets the event loop turn during a run of queries", async () => {
  let turned = false;
  setImmediate(() => {
    turned = true;
  });
  for (let query = 0; query < 3; query++) await core.db.$executeRaw`SELECT pg_sleep(0.025)`;
  expect(turned).toBe(true);
});

it("refuses to be opened twice", async () => {
  await expect(openDatabase({ dataDir }, log)).rejects.toMatchObject({ code: "data_dir_locked" });
});

it("checkpoints, and reuses the room of dead rows, when it is maintained", async () => {
  const measure = async () => {
    const [row] = await core.db.$queryRaw`
      SELECT pg_relation_size('"Pace"')::int AS bytes, checkpoint_lsn::text AS checkpoint FROM pg_control_checkpoint()`;
    return row;
  };
  await core.db.$executeRaw`INSERT INTO "Pace" SELECT n, 'epoch', 'epoch' FROM generate_series(1, 5000) n`;
  await core.db.pace.deleteMany();
  const before = await measure();
  await maintain(database, { analyze: true });
  const after = await measure();
  expect(after.bytes).toBeLessThan(before.bytes);
  expect(after.checkpoint).not.toBe(before.checkpoint);
});

it.each([
  ["transaction", write],
  ["statement", (key: string) => core.db.fact.createMany({ data: { key, value: 1 } })],
])("fails a %s clearly on a full disk, then recovers with every commit and no other", async (kind, write) => {
  await write(`${kind}: before`);
  const { writeSync } = fs;
  vi.spyOn(fs, "writeSync").mockImplementation((descriptor, ...rest) => {
    if (!fs.fstatSync(descriptor).isFile() || descriptor <= 2) return writeSync(descriptor, ...rest);
    throw Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
  });
  vi.spyOn(fs, "statfsSync").mockReturnValue({ bavail: 0, bsize: 4096 });

  for (const key of [`${kind}: at the commit`, `${kind}: after the crash`]) {
    const error = await write(key).catch((error) => error);
    expect(storageProblem(error)).toMatchObject({ status: 507, code: "disk_full" });
  }

  vi.restoreAllMocks();
  await vi.waitFor(() => write(`${kind}: after`), { timeout: 60_000, interval: 250 });
  expect(await countKeys(kind)).toBe(2);
  expect(await countKeys("synced")).toBe(100);
});

it("keeps its data over a restart, and voids the old process's leases", async () => {
  await write("restart");
  await acquireLease(core, "reconcile", 60_000);
  await database.close();

  database = await openDatabase({ dataDir }, log);
  core = await testCore({ db: database.db, processId: "successor" });
  expect(await countKeys("restart")).toBe(1);
  expect(await acquireLease(core, "reconcile", 60_000)).not.toBeNull();
});

it("leaves alone the files of another PostgreSQL version, or of a damaged database", async () => {
  const other = join(dataDir, "other");
  fs.mkdirSync(join(other, "database"), { recursive: true });
  await expect(openDatabase({ dataDir: other }, log)).rejects.toMatchObject({ code: "database_damaged" });
  fs.writeFileSync(join(other, "database", "PG_VERSION"), "17\n");
  await expect(openDatabase({ dataDir: other }, log)).rejects.toThrow(/PostgreSQL 17.*fleetwarden backup/);
  expect(fs.readdirSync(join(other, "database"))).toEqual(["PG_VERSION"]);
});
