import { readFileSync } from "node:fs";
import pg from "pg";
import { onTestFinished } from "vitest";
import type { PostgresServer } from "./postgres";

const read = (path: string) => readFileSync(new URL(path, import.meta.url), "utf8");

/** A new database with Curio's tables, and an administrator's connection that closes with the test. */
export async function createCurio(server: PostgresServer) {
  const url = await server.createEmptyDatabase();
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  onTestFinished(() => client.end());
  await client.query(read("curio-schema.sql"));

  const sql = async (text: string, values?: unknown[]) => (await client.query(text, values)).rows;

  async function insert(table: string, row: Record<string, unknown>, times = 1) {
    const places = Object.keys(row).map((_, index) => `$${index + 1}`);
    const text = `INSERT INTO ${table} (${Object.keys(row)}) VALUES ${Array(times).fill(`(${places})`)} RETURNING *`;
    return (await sql(text, Object.values(row)))[0];
  }

  /** Returns the machine's id. */
  async function addMachine({ name = null, tasks = "PoRep,UpdateProve", version = null, ...machine }) {
    const { id } = await insert("harmony_machines", machine);
    await insert("harmony_machine_details", {
      machine_id: id,
      machine_name: name,
      tasks,
      ...(version && { version }),
    });
    return id;
  }

  /** Creates the role with the manual's own statements, and returns its address. */
  async function createRole(name: string) {
    const [, statements] = /```sql\n(CREATE ROLE[^`]*)```/.exec(read("../docs/curio.md"));
    await sql(statements.replaceAll("fleetwarden", name));
    return url.replace("postgres@", `${name}@`);
  }

  return { url, sql, insert, addMachine, createRole };
}
