import { Prisma } from "@/server/db/types";

/** A read that names the time never comes again, so the cache is emptied when it holds this many. */
const MAX_ANSWERS = 1_000;

const TABLES: string[] = Object.keys(Prisma.ModelName);

interface Statement {
  tables: string[];
  /** Of a statement that names the facts that it reads or writes: which of its parameters are their keys. */
  isKey: ((parameter: unknown, index: number) => boolean) | undefined;
  /** A `counted` one changes only the tables that it names, and says how many rows. */
  effect: "reads" | "counted" | "deletes" | "unknown";
}

const EFFECTS: Record<string, Statement["effect"]> = {
  SELECT: "reads",
  INSERT: "counted",
  UPDATE: "counted",
  DELETE: "deletes",
};

const FACT_STATEMENTS = [
  { shape: /FROM "Fact" WHERE key IN \([$\d,]+\)$/, isKey: () => true },
  {
    shape: /INTO "Fact" \(key, value\) VALUES \(\$1,/,
    isKey: (_: unknown, index: number) => index % 2 === 0,
  },
];

interface Answer {
  value: unknown;
  tables: string[];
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
  private used: string[] | null = null;

  /** `run` may return a promise, and then so does this. */
  read(key: string, run: () => unknown): unknown {
    const kept = this.answers.get(key);
    if (kept?.tables.every((table) => (this.lastChanges.get(table) ?? 0) <= kept.changes)) {
      return copy(kept.value);
    }
    const { changes } = this;
    this.used = [];
    const value = run();
    return value instanceof Promise
      ? value.then((settled) => this.keep(key, settled, changes))
      : this.keep(key, value, changes);
  }

  onlyReads(text: string): boolean {
    return this.statement(text).effect === "reads";
  }

  noteStatement(text: string, parameters: unknown[], changedRows: number): void {
    const statement = this.statement(text);
    const { effect, isKey } = statement;
    // Facts share a table and some change at every tick, so each counts as a table of its own.
    const tables = isKey ? parameters.filter(isKey).map((key) => `Fact ${key}`) : statement.tables;
    this.used?.push(...tables);
    // A delete may cascade to tables that it does not name.
    if (effect === "unknown" || (effect === "deletes" && changedRows > 0)) this.clear();
    else if (changedRows > 0) for (const table of tables) this.lastChanges.set(table, ++this.changes);
  }

  clear(): void {
    this.answers.clear();
    this.changes++;
  }

  private keep(key: string, value: unknown, changes: number): unknown {
    const tables = this.used ?? [];
    this.used = null;
    if (this.answers.size >= MAX_ANSWERS) this.clear();
    // A statement that changed anything must run again next time.
    if (this.changes === changes) this.answers.set(key, { value, tables, changes });
    return copy(value);
  }

  private statement(text: string): Statement {
    const statement = this.statements.get(text) ?? describe(text);
    this.statements.set(text, statement);
    return statement;
  }
}

function describe(text: string): Statement {
  const tables = TABLES.filter((table) => text.includes(`"${table}"`));
  const isKey = FACT_STATEMENTS.find(({ shape }) => shape.test(text))?.isKey;
  const verb = /^\s*(\w+)/.exec(text)?.[1] ?? "";
  const known = tables.length > 0 && (isKey !== undefined) === tables.includes("Fact");
  return { tables, isKey, effect: (known && EFFECTS[verb]) || "unknown" };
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
