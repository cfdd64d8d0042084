import pg from "pg";
import { beforeAll, expect, it, vi } from "vitest";
import { describePostgres } from "@/test/postgres";
import { openQueue } from "@/test/queues";

describePostgres("a queue in a table", (server) => {
  let url: string;
  let admin: pg.Client;
  const read = (queue_sql, settings = {}) => openQueue(url, { queue_kind: "sql", queue_sql, ...settings })();

  beforeAll(async () => {
    url = await server.createEmptyDatabase();
    admin = new pg.Client(url);
    await admin.connect();
    await admin.query(`
      CREATE TABLE jobs (kind text, state text, run_at timestamptz);
      INSERT INTO jobs VALUES ('render', 'waiting', now() - interval '5 minutes'), ('render', 'waiting', now()),
        ('render', 'running', now()), ('mail', 'waiting', now() - interval '1 hour'), ('mail', 'done', now()),
        ('render', 'waiting', now() + interval '50 minutes')`);
    return () => admin.end();
  });

  const COUNTS = `count(*) FILTER (WHERE state = 'waiting' AND run_at <= now()) AS pending,
    count(*) FILTER (WHERE state = 'running') AS running,
    extract(epoch FROM now() - min(run_at) FILTER (WHERE state = 'waiting')) AS oldest_pending_seconds,
    count(*) FILTER (WHERE state = 'done') AS completed_last_15m,
    json_agg(json_build_object('in_seconds', extract(epoch FROM run_at - now()), 'jobs', 1))
      FILTER (WHERE run_at > now()) AS upcoming`;

  it.each(["", ";", "; -- all of them\r\n", " -- all of them"])(
    "reads one row of totals that ends in %j",
    async (end) => {
      expect(await read(`SELECT ${COUNTS} FROM jobs${end}`)).toMatchObject({
        pending: 3,
        running: 1,
        oldestPendingSeconds: expect.closeTo(3_600, -2.5),
        completedLast15m: 1,
        upcoming: [{ inSeconds: expect.closeTo(3_000, -2.5), jobs: 1 }],
        workers: null,
        notices: [],
      });
    },
  );

  it("adds up a row for each type, keeps to `queue_names`, and takes no rows as no jobs", async () => {
    const byType = (where) => `SELECT kind AS type, ${COUNTS} FROM jobs WHERE ${where} GROUP BY 1`;
    expect(await read(byType("true"))).toMatchObject({ pending: 3, running: 1, completedLast15m: 1 });
    expect(await read(byType("true"), { queue_names: ["render"] })).toMatchObject({
      pending: 2,
      running: 1,
      oldestPendingSeconds: expect.closeTo(300, -2.5),
      upcoming: [{ jobs: 1 }],
    });
    expect(await read(byType("false"), { queue_names: ["render"] })).toMatchObject({
      pending: 0,
      running: 0,
    });
  });

  it("leaves unknown what has no column, and points out a column that is nearly one", async () => {
    expect(
      await read("WITH n AS (SELECT 4 AS pending, 1 AS runing, 2 AS failed) SELECT * FROM n"),
    ).toMatchObject({
      pending: 4,
      running: null,
      notices: [{ message: expect.stringContaining("Did you mean `running`?") }],
    });
  });

  it.each([
    [null, "set queue_sql"],
    ["SELECT count(*) FROM jobs", 'needs a column named `pending`, and has "count"'],
    ["SELECT sum(1) AS pending FROM jobs WHERE false", "`pending` is NULL"],
    ["SELECT 1 AS pending WHERE false", "gave 0 rows"],
    ["SELECT 1 AS pending FROM jobs", "gave 6 rows"],
    ["SELECT -1 AS pending", "`pending` is wrong"],
    ["SELECT count(*) AS pending FROM job", 'relation "job" does not exist'],
    ["SELECT n AS type, 1 AS pending FROM generate_series(1, 20000) n", "more than 10,000 entries"],
    ["SELECT 1 AS pending, repeat('x', 5000000) AS workers", "larger than 4 MB"],
    ["DELETE FROM jobs RETURNING 1 AS pending", "must be one SELECT"],
    ["SELECT 1 AS pending; DELETE FROM jobs", "must be one SELECT"],
    [
      "WITH gone AS (DELETE FROM jobs RETURNING 1) SELECT count(*) AS pending FROM gone",
      "must be one SELECT",
    ],
    ["SELECT 1 AS pending FROM jobs LIMIT 1 FOR UPDATE", "read-only transaction"],
  ])("refuses %s, and leaves the table whole and no connection open", async (query, cause) => {
    await expect(read(query)).rejects.toThrow(cause);
    const left = `SELECT (SELECT count(*)::int FROM jobs) AS jobs,
      (SELECT count(*)::int FROM pg_stat_activity WHERE application_name = 'fleetwarden') AS connections`;
    await vi.waitFor(
      async () => expect((await admin.query(left)).rows).toEqual([{ jobs: 6, connections: 0 }]),
      30_000,
    );
  });

  it("names a refused user", async () => {
    const stranger = openQueue(url.replace("postgres@", "stranger:wrong@"), {
      queue_kind: "sql",
      queue_sql: "SELECT 1",
    });
    await expect(stranger()).rejects.toThrow("refused the user name or password");
  });
});
