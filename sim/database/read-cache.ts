import { Prisma } from "@/server/db/types";

/** A read that names the time never comes again, so the cache is emptied when it holds this many. */
const MAX_ANSWERS = 1_000;

const TABLES: string[] = Object.keys(Prisma.ModelName);

interface Statement {
  tables: string[];
  /** It reads or writes only the fact that its first parameter names. */
  oneFact: boolean;
  /** A `counted` one changes only the tables that it names, and says how many rows. */
  effect: "counted" | "deletes" | "unknown";
}

const EFFECTS: Record<string, Statement["effect"]> = {
  SELECT: "counted",
  INSERT: "counted",
  UPDATE: "counted",
  DELETE: "deletes",
};

interface Answer {
  value: unknown;
  tables: Set<string>;
  /** How many changes there had been when it was read. */
  changes: number;
}

/** Keeps the answer to each read until a table that it came from changes. It must be told of every statement. */
export class ReadCache {
  private readonly answers = new Map<string, Answer>();
  private readonly statements = new Map<string, Statement>();
  private readonly lastChanges = new Map<string, number>();
  private changes = 0;
  /** The tables that the read under way has used. Reads take turns. */
  private used: Set<string> | null = null;

  async read(key: string, run: () => Promise<unknown>): Promise<unknown> {
    const kept = this.answers.get(key);
    if (kept && [...kept.tables].every((table) => (this.lastChanges.get(table) ?? 0) <= kept.changes)) {
      return copy(kept.value);
    }
    const tables = new Set<string>();
    const { changes } = this;
    this.used = tables;
    const value = await run().finally(() => {
      this.used = null;
    });
    if (this.answers.size >= MAX_ANSWERS) this.clear();
    // A statement that changed anything must run again next time.
    if (this.changes === changes) this.answers.set(key, { value, tables, changes });
    return copy(value);
  }

  noteStatement(text: string, parameters: unknown[], changedRows: number): void {
    const statement = this.statements.get(text) ?? describe(text);
    this.statements.set(text, statement);
    const { effect, oneFact } = statement;
    // Facts share a table and some change at every tick, so each counts as a table of its own.
    const tables = oneFact ? [`Fact ${parameters[0]}`] : statement.tables;
    for (const table of tables) this.used?.add(table);
    // A delete may cascade to tables that it does not name.
    if (effect === "unknown" || (effect === "deletes" && changedRows > 0)) this.clear();
    else if (changedRows > 0) for (const table of tables) this.lastChanges.set(table, ++this.changes);
  }

  clear(): void {
    this.answers.clear();
    this.changes++;
  }
}

function describe(text: string): Statement {
  const tables = TABLES.filter((table) => text.includes(`"${table}"`));
  const oneFact = /FROM "Fact" WHERE key = \$1$|INTO "Fact" \(key, value\) VALUES \(\$1,/.test(text);
  const verb = /^\s*(\w+)/.exec(text)?.[1] ?? "";
  const known = tables.length > 0 && oneFact === tables.includes("Fact");
  return { tables, oneFact, effect: (known && EFFECTS[verb]) || "unknown" };
}

/** Many times quicker than `structuredClone` on rows. */
function copy(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copy);
  if (value instanceof Date) return new Date(value);
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  const row: Record<string, unknown> = { ...value };
  for (const key in row) if (typeof row[key] === "object") row[key] = copy(row[key]);
  return row;
}
