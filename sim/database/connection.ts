import { type PGlite, type QueryOptions, type Results, types } from "@electric-sql/pglite";
import { Prisma } from "@/server/db/types";
import { ReadCache } from "./read-cache";
import { Statements } from "./statements";

export type Row = Record<string, unknown>;

/** Where Prisma's answers differ from PGlite's. */
const AS_PRISMA = {
  parsers: {
    [types.INT8]: (text: string) => BigInt(text),
    [types.NUMERIC]: (text: string) => new Prisma.Decimal(text),
  },
};

/** The one connection to a database that nothing else uses. Its callers take turns. */
export class Connection {
  readonly cache = new ReadCache();
  private readonly statements: Statements;
  private readonly blankRows = new WeakMap<Results["fields"], Row>();
  /** A transaction is `promised` until its first statement that is more than a read. */
  private transaction: "none" | "promised" | "begun" = "none";

  constructor(pglite: PGlite) {
    this.statements = new Statements(pglite);
  }

  run<T = unknown[]>(text: string, parameters: unknown[] = [], options?: QueryOptions): Results<T> {
    if (this.transaction === "promised" && !this.cache.onlyReads(text)) {
      this.statements.run("BEGIN");
      this.transaction = "begun";
    }
    const results = this.statements.run<T>(text, parameters, options);
    this.cache.noteStatement(text, parameters, results.affectedRows ?? 0);
    return results;
  }

  rows(text: string, parameters: unknown[]): Row[] {
    const { fields, rows } = this.run(text, parameters, AS_PRISMA);
    // V8 makes a slow dictionary of an object that is given many keys one by one, but not of a copy.
    const blank = this.blankRows.get(fields) ?? Object.fromEntries(fields.map(({ name }) => [name, null]));
    this.blankRows.set(fields, blank);
    return rows.map((values) => {
      const row = { ...blank };
      fields.forEach(({ name }, column) => {
        if (values[column] !== null) row[name] = values[column];
      });
      return row;
    });
  }

  async atomically<T>(body: () => Promise<T>): Promise<T> {
    if (this.transaction !== "none") return body();
    this.transaction = "promised";
    try {
      const result = await body();
      this.end("COMMIT");
      return result;
    } catch (error) {
      this.end("ROLLBACK");
      throw error;
    }
  }

  end(how: "COMMIT" | "ROLLBACK"): void {
    if (how === "ROLLBACK") this.cache.clear();
    if (this.transaction === "begun") this.statements.run(how);
    this.transaction = "none";
  }
}
