import { afterAll, expect, it } from "vitest";
import { migratedPglite } from "@/test/database";
import { preparedEngine } from "./prepared-engine";
import { MAX_STATEMENTS } from "./statements";

const pglite = await migratedPglite();
const engine = preparedEngine(pglite);
const kept = async () => (await pglite.query("SELECT statement FROM pg_prepared_statements")).rows;
afterAll(() => pglite.close());

it.each([
  ["SELECT $1::text, $2::int, $3::text, ''", ["naïve 🙂", -7, null]],
  ["SELECT $1::jsonb, $2::int[], $3::bool, $4::timestamptz", [{ a: [1] }, [1, 2], false, new Date(0)]],
  ["SELECT n, repeat('é', n * 999) FROM generate_series(1, 40) n", []],
  ["SELECT 1 WHERE false", []],
])("answers as PGlite does, the first time and the next: %s", async (sql, parameters) => {
  const { rows, fields } = await pglite.query(sql, parameters, { rowMode: "array" });
  expect(await engine.query(sql, parameters)).toMatchObject({ rows, fields });
  expect(await engine.query(sql, parameters)).toMatchObject({ rows, fields });
});

it("counts the rows that a statement changes", async () => {
  const insert = `INSERT INTO "Fact" SELECT 'counted ' || n, '1' FROM generate_series(1, $1::int) n`;
  expect((await engine.query(insert, [3])).affectedRows).toBe(3);
  expect((await engine.query(`DELETE FROM "Fact" WHERE key = $1`, ["counted 2"])).affectedRows).toBe(1);
});

it("goes on after a statement fails to parse or to run", async () => {
  await expect(engine.query("SELEKT")).rejects.toMatchObject({ code: "42601" });
  await expect(engine.query("SELECT 1 / $1::int", [0])).rejects.toMatchObject({ code: "22012" });
  expect((await engine.query("SELECT 1 / $1::int", [1])).rows).toEqual([[1]]);
});

it("keeps apart the queries that a transaction makes at once, and takes none after its end", async () => {
  const ended = await engine.transaction(async (tx) => {
    const answers = await Promise.all([1, 2, 3].map((n) => tx.query(`SELECT ${n} * $1::int`, [n])));
    expect(answers.map(({ rows }) => rows)).toEqual([[[1]], [[4]], [[9]]]);
    return tx;
  });
  await expect(ended.query("SELECT 1")).rejects.toThrow("Transaction is closed");
});

it("prepares afresh after a session has replaced a type", async () => {
  for (const label of ["old", "new"]) {
    await engine.inSession((session) =>
      session.exec(`DROP TYPE IF EXISTS mood; CREATE TYPE mood AS ENUM ('${label}')`),
    );
    expect((await engine.query("SELECT $1::mood", [label])).rows).toEqual([[label]]);
  }
});

it("keeps a bounded number of statements, the ones in use among them, and no long list", async () => {
  for (let n = 0; n < MAX_STATEMENTS + 10; n++) {
    await engine.query(`SELECT ${n}`);
    await engine.query("SELECT 'in use'");
  }
  const ids = Array.from({ length: 500 }, (_, index) => index + 1);
  const list = `SELECT 7 IN (${ids.map((id) => `$${id}::int`)})`;
  expect((await engine.query(list, ids)).rows).toEqual([[true]]);

  expect(await kept()).toHaveLength(MAX_STATEMENTS);
  expect(await kept()).toContainEqual({ statement: "SELECT 'in use'" });
  expect(await kept()).not.toContainEqual({ statement: list });
  expect((await engine.query("SELECT 0")).rows).toEqual([[0]]);
});
