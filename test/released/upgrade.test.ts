import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import { pino } from "pino";
import { extract } from "tar";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { VARIABLES } from "@/cli/environment/variables";
import { program } from "@/cli/program";
import { changedBy, readSettingsFile } from "@/components/settings/file";
import { defaultOperatorToken } from "@/server/api/auth/tokens";
import { openDatabase } from "@/server/db/open";
import { readPools } from "@/server/settings/pools";
import { restoreBackup } from "@/server/setup/backup/restore";
import { STAGE } from "@/server/setup/backup/stage";
import { chooseFirstWorkload } from "@/server/setup/first-workload";
import { ORIGINS } from "@/sim/virtual/network";
import { testApi } from "../api";
import { manualClock, testCore, testDatabase } from "../database";
import { createHarness } from "../harness";
import { breaks, losses } from "./compare";

const fixture = (name: string) => join(import.meta.dirname, "fixtures", name);
const unzipped = (name: string) => gunzipSync(readFileSync(fixture(name))).toString();
const RECORDED = JSON.parse(unzipped("recorded.json.gz"));
const OPENAPI = JSON.parse(unzipped("openapi.json.gz"));
const EXPORT = JSON.parse(readFileSync(fixture("settings.json"), "utf8"));
const WAITING_APPROVAL = 16;

/** Keeps the harness from applying its default settings. */
const UNTOUCHED = { autonomy: undefined, worker_image: undefined, tick_seconds: undefined };

/** The rows that are missing or changed. The backup is read here without the product's help. */
async function lostRows({ inSession }, schema = "public"): Promise<string[]> {
  const tables = [];
  for (const line of unzipped("backup.gz")
    .trim()
    .split("\n")
    .map((text) => JSON.parse(text))) {
    if (line.table) tables.push({ ...line, rows: [] });
    else if (Array.isArray(line)) tables.at(-1).rows.push(line);
  }
  expect(tables.flatMap(({ rows }) => rows)).toHaveLength(405);
  const parsed = (row) => row.map(asJson);
  return inSession(async (session) => {
    await session.exec(`SET LOCAL TIME ZONE 'UTC'; SET LOCAL search_path = ${schema}`);
    const lost = [];
    for (const { table, columns, rows } of tables) {
      const cells = columns.map((column) => `"${column}"::text`).join();
      const found = await session.query(`SELECT to_json(ARRAY[${cells}])::text AS line FROM "${table}"`);
      const now = found.rows.map(({ line }) => parsed(JSON.parse(line)));
      const gone = rows.map(parsed).filter((row) => !now.some((kept) => losses(row, kept).length === 0));
      lost.push(...gone.map(([key]) => `${table} ${key}`));
    }
    return lost;
  });
}

/** A JSON value may gain keys, so it is compared as data and not as text. */
function asJson(cell: string | null): unknown {
  try {
    return JSON.parse(cell);
  } catch {
    return cell;
  }
}

/** Today's code on the data, at the moment of the backup, with the outside world as it was then. */
async function resume(db) {
  const h = await createHarness({ db, settings: UNTOUCHED, start: new Date(RECORDED.at) });
  for (const [route, reply] of Object.entries(RECORDED.outside)) {
    h.network.intercept(route, async () => Response.json(reply));
  }
  const changes = () =>
    h.network.calls
      .map(({ route }) => route)
      .filter((route) => !["list", "show", "user", "search", "charges", "demand", "worker"].includes(route));
  return { h, changes, ...testApi(h.ctx) };
}

async function expectNothingDisturbed({ h, changes, rest }) {
  const snapshot = async () => ({
    instances: (await h.instances()).map(({ vastId, state, managed }) => ({ vastId, state, managed })),
    // A drain that a restore has ended is undone at the worker too.
    actions: (await h.actions()).flatMap(({ kind, status }) =>
      kind === "undrain" ? [] : `${kind} ${status}`,
    ),
    alerts: (await h.alerts()).map(({ kind }) => kind),
    bans: await h.db.ban.count(),
    rollout: (await (await rest("GET", "/api/readiness")).json()).rollout,
    settings: await (await rest("GET", "/api/settings")).json(),
  });
  const before = await snapshot();
  const logged = vi.spyOn(h.ctx.log, "error");
  await chooseFirstWorkload(h.ctx, "QUEUE_URL");
  await h.run(2);

  expect(h.network.callsTo("list").length).toBeGreaterThan(4);
  expect(logged.mock.calls).toEqual([]);
  expect(changes()).toEqual([]);
  expect(await snapshot()).toEqual(before);
  expect(before.settings).toMatchObject({
    workload: "curio",
    worker_command: null,
    max_unattended_minutes: null,
  });
  expect((await readPools(h.ctx)).map(({ name }) => name)).toEqual(["default"]);
  const rows = [...(await h.instances()), ...(await h.actions()), ...(await h.db.spend.findMany())];
  expect(new Set(rows.map(({ pool }) => pool))).toEqual(new Set(["default"]));
  const watched = (await h.instances()).filter((each) => each.supervised || each.unattendedMinutes !== null);
  expect(watched).toEqual([]);
}

/** The values that differ from the release's on purpose. */
const CORRECTED = {
  // Two drains and an approval repeated the cost of the rows that they led to.
  "/api/actions": /^\/actions\/(1|8|15)\/dollars_per_hour: \S+ is now null$/,
  // This is the planner's forecast, which is worked out for each request.
  "/api/offers": /^\/offers\/\d+\/dollars_per_job: \S+ is now 0\.000\d+$/,
};

describe("the released data directory", () => {
  const dataDir = mkdtempSync(join(tmpdir(), "fleetwarden-released-"));
  let database;
  let lost;
  let now;

  beforeAll(async () => {
    extract({ cwd: dataDir, sync: true, strict: true }).end(
      brotliDecompressSync(readFileSync(fixture("data-directory.tar.br"))),
    );
    database = await openDatabase({ dataDir }, pino({ level: "silent" }));
    lost = await lostRows(database);
    now = await resume(database.db);
  });

  afterAll(async () => {
    await database?.close();
    rmSync(dataDir, { recursive: true });
  });

  it("opens with every row and value, but for the leases of the process that has gone", () => {
    expect(lost).toEqual(["Lease reconcile", "Lease agent"]);
  });

  it.each(Object.keys(RECORDED.replies))("answers GET %s with all that it did", async (path) => {
    // Sentences may be reworded, which also changes the size of a prompt.
    const facts = (reply) =>
      JSON.parse(JSON.stringify(reply), (key, value) =>
        (typeof value === "string" && value.includes(" ")) || ["version", "total_tokens"].includes(key)
          ? typeof value
          : value,
      );
    const reply = await (await now.rest("GET", path)).json();
    const changed = losses(facts(RECORDED.replies[path]), facts(reply));
    expect(changed.filter((change) => !CORRECTED[path]?.test(change))).toEqual([]);
  });

  it("serves the same metrics and ledger columns", async () => {
    const metrics = await (await now.rest("GET", "/metrics")).text();
    expect(RECORDED.metrics.filter((name) => !metrics.includes(`# TYPE ${name} `))).toEqual([]);
    const csv = await (await now.rest("GET", "/api/actions.csv")).text();
    expect(csv.split(/[,\r]/, RECORDED.csv_columns.length)).toEqual(RECORDED.csv_columns);
  });

  it("honours its tokens, on every route that changes something", async () => {
    const statusAs = async (name, method, path) => {
      const headers = { authorization: `Bearer ${RECORDED.tokens[name]}` };
      return (await now.rest(method, path.replace(/\{\w+\}/g, "1"), undefined, headers)).status;
    };
    expect(await statusAs("operator", "GET", "/api/tokens")).toBe(200);
    expect(await statusAs("read_only", "GET", "/api/fleet")).toBe(200);
    expect(await statusAs("revoked", "GET", "/api/fleet")).toBe(401);
    expect(defaultOperatorToken(now.h.ctx.installation)).toBe(RECORDED.tokens.generated);
    for (const { method, path, description } of operations(OPENAPI)) {
      if (description) expect(await statusAs("read_only", method, path), `${method} ${path}`).toBe(403);
    }
  });

  it("knows its workers, and tells only the draining one to drain", async () => {
    const answers = [];
    for (const { uuid, token } of RECORDED.workers.filter((worker) => worker.uuid)) {
      const init = { headers: { authorization: `Bearer ${token}` } };
      answers.push(await (await now.h.network.fetch(`${ORIGINS.worker}/drain?uuid=${uuid}`, init)).json());
    }
    expect(answers).toMatchObject([{ drain: false }, { drain: true }, { drain: false }]);
  });

  it("hides the secrets that its history recorded in the clear", async () => {
    expect(JSON.stringify(await now.h.db.settingChange.findMany())).toContain("made-up-password");
    expect(JSON.stringify(await now.trpc.settings.changes())).not.toMatch(/made-up|4711/);
  });

  it("takes its own export back, and sees no change in it", async () => {
    const { fields, get, update } = now.trpc.settings;
    const file = readSettingsFile(readFileSync(fixture("settings.json")), await fields());
    const stored = await now.h.db.setting.findMany({ orderBy: { key: "asc" } });
    expect(changedBy(await fields(), file, [await get()])).toEqual([]);
    expect(await update(EXPORT)).toMatchObject(EXPORT);
    expect(await now.h.db.setting.findMany({ orderBy: { key: "asc" } })).toEqual(stored);
  });

  it("disturbs no machine and turns nothing on, until the approval that waited is given", async () => {
    await expectNothingDisturbed(now);
    expect((await now.rest("POST", `/api/actions/${WAITING_APPROVAL}/approve`)).status).toBe(200);
    await now.h.tick();
    expect(now.changes()).toContain("reboot");
  });
});

it("restores the released backup whole and paused, and disturbs no machine when it is resumed", async () => {
  const database = await testDatabase();
  const core = await testCore({ clock: manualClock(new Date(RECORDED.at)) });
  let staged;
  await restoreBackup(core, database, fixture("backup.gz"), {
    async beforeReplacing() {
      staged = await lostRows(database, STAGE);
    },
  });
  expect(staged).toEqual([]);
  // The restore then pauses, withdraws what was waiting, ends the drain and brings the books up to date.
  const changed = (await lostRows(database)).filter((row) => !/^(Lease|Instance|Spend) /.test(row));
  expect(changed.sort()).toEqual([`Action ${WAITING_APPROVAL}`, "Setting paused"]);
  const now = await resume(database.db);
  await now.h.set({ paused: false });
  await expectNothingDisturbed(now);
});

function operations({ paths }) {
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      path,
      method: method.toUpperCase(),
    })),
  );
}

describe("the released interface", () => {
  /** An operation's input and its reply, each as one schema. */
  function sides({ parameters = [], requestBody, responses }) {
    const fields = [
      ...parameters,
      { name: "body", schema: requestBody?.content["application/json"].schema ?? { type: "object" } },
    ];
    const request = {
      properties: Object.fromEntries(fields.map(({ name, schema }) => [name, schema])),
      required: fields.filter(({ required }) => required).map(({ name }) => name),
    };
    const replies = Object.entries(responses).flatMap(([status, { content }]) =>
      Object.entries(content).map(([type, { schema }]) => [`${status} ${type}`, schema]),
    );
    return { request, reply: { properties: Object.fromEntries(replies) } };
  }

  it("keeps every route, with its input and the fields of its reply", async () => {
    const { rest } = testApi((await createHarness()).ctx);
    const today = operations(await (await rest("GET", "/api/openapi.json")).json());
    const faults = operations(OPENAPI).flatMap((old) => {
      const name = `${old.method} ${old.path}`;
      const now = today.find(({ method, path }) => method === old.method && path === old.path);
      if (!now) return [`${name} is gone`];
      return ["request", "reply"].flatMap((side) => breaks(sides(old)[side], sides(now)[side], side, name));
    });
    expect(faults).toEqual([]);
  });

  it("keeps every setting's default, and takes the released export on a new installation", async () => {
    const { trpc } = testApi((await createHarness({ settings: UNTOUCHED })).ctx);
    expect(await trpc.settings.get()).toMatchObject(RECORDED.defaults);
    const filledIn = { ...EXPORT, worker_env: { ...EXPORT.worker_env, TUNNEL_KEY: "entered-again" } };
    expect(await trpc.settings.update(filledIn)).toMatchObject(EXPORT);
  });

  it("keeps every variable and its default", () => {
    const defaults = Object.entries(VARIABLES).map(([name, { schema }]) => [
      name,
      schema.parse(undefined) ?? null,
    ]);
    expect(losses(RECORDED.variables, Object.fromEntries(defaults))).toEqual([]);
  });

  it.each(Object.entries(RECORDED.commands))("keeps the command %s and its flags", (name, released) => {
    const command = program.commands.find((each) => each.name() === name);
    expect(command.registeredArguments.length).toBeGreaterThanOrEqual(released.arguments);
    for (const [flag, old] of Object.entries(released.options)) {
      const option = command.options.find(({ long }) => long === flag);
      expect(option, flag).toBeDefined();
      expect(option.defaultValue ?? null, flag).toEqual(old.default);
      expect(option.argChoices ?? [], flag).toEqual(expect.arrayContaining(old.choices));
    }
  });

  it.each([
    ["reply", { properties: { a: {} } }, { properties: {} }],
    ["reply", { required: ["a"] }, {}],
    ["reply", { items: { enum: ["a", "b"] } }, { items: { enum: ["a"] } }],
    ["reply", { anyOf: [{ type: "number" }, { type: "null" }] }, { type: "string" }],
    ["request", {}, { required: ["a"] }],
    ["request", { maximum: 10 }, { maximum: 9 }],
  ])("would notice a %s that changed from %j to %j", (side, before, now) => {
    expect(breaks(before, now, side)).not.toEqual([]);
    expect(breaks(before, before, side)).toEqual([]);
  });
});
