import { beforeAll, expect, it } from "vitest";
import { TABLES } from "@/server/setup/backup/catalog";
import { scriptedModel } from "@/sim/sandbox/model/scripted-model";
import { testApi } from "@/test/api";
import { readyFleet } from "@/test/fleet";
import type { Harness } from "@/test/harness";
import { type JsonSchema, jsonSchemaOf, PROCEDURES, type ProcedureInfo } from "./procedures";

const SECRET = "zqx/planted/secret";
const ESCAPE = "\u001b]0;title\u0007";

/** Values of the right JSON type that may still break a database, a date or a terminal. */
const AWKWARD = {
  string: ["", "a\u0000b", "half \ud83d", "%_\\'", "0000-01", "9999-12", `${ESCAPE}${SECRET}`],
  number: [-1, 1e-300, 2 ** 31, 2 ** 53 - 1, -(2 ** 53 - 1), 1e308],
};

/** This procedure is skipped, as it waits for a job that nothing runs here. Others take the same input. */
const WAITING = "instance.diagnose";

let h: Harness;
let vastId: number;

beforeAll(async () => {
  const ready = await readyFleet(1, { model: scriptedModel });
  ({ h } = ready);
  vastId = ready.fleet[0].vastId;
  h.ctx.secrets.add(SECRET);
});

function optionsOf(schema: JsonSchema): JsonSchema[] {
  return [schema, ...(schema.anyOf ?? []).flatMap(optionsOf)];
}

function awkwardFor(schema: JsonSchema): unknown[] {
  return optionsOf(schema).flatMap(({ type, items }) => {
    if (type === "array") return awkwardFor(items ?? {}).map((item) => [item]);
    return AWKWARD[type === "integer" ? "number" : type] ?? [];
  });
}

function ordinary(name: string, schema: JsonSchema): unknown {
  const [{ type, minimum = 0, enum: choices }] = optionsOf(schema).filter((option) => option.type);
  if (name === "vast_id") return vastId;
  return choices?.[0] ?? { string: "text", boolean: true, array: [] }[type] ?? Math.max(1, minimum);
}

/** Returns inputs that are valid except for one field. */
function inputsOf({ input }: ProcedureInfo): object[] {
  const { properties = {}, required = [] } = jsonSchemaOf(input, "input");
  const base = Object.fromEntries(required.map((name) => [name, ordinary(name, properties[name])]));
  if ("force" in properties) base.force = true;
  return Object.entries(properties).flatMap(([name, schema]) =>
    awkwardFor(schema).map((value) => ({ ...base, [name]: value })),
  );
}

/** The calls that ended in an error that nobody had expected. */
async function faultsOf(procedures: ProcedureInfo[]): Promise<string[]> {
  const { rest } = testApi(h.ctx, { simulator: async () => [] });
  const faults: string[] = [];
  for (const procedure of procedures) {
    const path = `/api/trpc/${procedure.name}`;
    for (const input of inputsOf(procedure)) {
      const json = JSON.stringify(input);
      const { status } = await (procedure.type === "mutation"
        ? rest("POST", path, json)
        : rest("GET", `${path}?input=${encodeURIComponent(json)}`));
      if (status === 500) faults.push(`${procedure.name} ${json}`);
    }
  }
  return faults;
}

async function columnsHolding(text: string): Promise<string[]> {
  const columns: string[] = [];
  for (const table of TABLES) {
    const sql = `SELECT DISTINCT c.key FROM "${table}" t, jsonb_each(to_jsonb(t)) c WHERE strpos(c.value::text, $1) > 0`;
    const rows = await h.db.$queryRawUnsafe<{ key: string }[]>(sql, text);
    columns.push(...rows.map(({ key }) => `${table}.${key}`));
  }
  return columns;
}

const isSettings = ({ name }: ProcedureInfo) => name === "settings.update";

it("takes or refuses an awkward value in any field of any procedure, and stores text plain and without secrets", async () => {
  expect(await faultsOf(PROCEDURES.filter((each) => !isSettings(each) && each.name !== WAITING))).toEqual([]);

  expect(await columnsHolding("[redacted]")).toEqual(
    expect.arrayContaining(["Action.reason", "AgentNote.text", "Ban.reason", "Trigger.detail"]),
  );
  expect(await columnsHolding("\\u001b")).toEqual([]);
  // A pinned worker id must match the queue's exactly, so it is stored as it was given.
  expect(await columnsHolding(SECRET)).toEqual(["Instance.pinnedWorkerId"]);
});

it("takes or refuses an awkward value of any setting, and goes on managing the fleet with those that it took", async () => {
  expect(await faultsOf(PROCEDURES.filter(isSettings))).toEqual([]);
  await h.tick(60);
  expect((await testApi(h.ctx).rest("GET", "/api/overview")).status).toBe(200);
});
