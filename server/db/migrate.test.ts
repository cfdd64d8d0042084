import { beforeEach, expect, it } from "vitest";
import { testDatabase } from "@/test/database";
import { appliedMigrations, migrate } from "./migrate";
import { readMigrations } from "./migrations";

const { inSession } = await testDatabase();
const released = readMigrations();
const next = { name: "9001_next", sql: "CREATE TABLE next (n int)", checksum: "a" };
const applied = async () =>
  (await inSession(appliedMigrations)).map(({ name }) => name).slice(released.length);

beforeEach(() =>
  inSession(async (session) => {
    await session.exec(
      "DROP TABLE IF EXISTS next; DELETE FROM _prisma_migrations WHERE migration_name > '9'",
    );
  }),
);

it("applies a migration once", async () => {
  await migrate(inSession, [...released, next]);
  await migrate(inSession, [...released, next]);
  expect(await applied()).toEqual([next.name]);
});

it("keeps nothing of a migration that fails, and all of those before it", async () => {
  const broken = { name: "9002_broken", sql: "DROP TABLE next; SELECT 1 / 0", checksum: "b" };
  await expect(migrate(inSession, [...released, next, broken])).rejects.toThrow("division by zero");
  expect(await applied()).toEqual([next.name]);
  await inSession((session) => session.exec("SELECT FROM next"));
});

it("refuses a database from a newer release", async () => {
  await migrate(inSession, [...released, next]);
  await expect(migrate(inSession)).rejects.toMatchObject({
    code: "newer_release",
    message: expect.stringContaining(next.name),
  });
});

it("refuses a database whose migration has since been edited", async () => {
  await migrate(inSession, [...released, next]);
  const edited = [...released, { ...next, checksum: "edited" }];
  await expect(migrate(inSession, edited)).rejects.toMatchObject({ code: "migration_changed" });
});
