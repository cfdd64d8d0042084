import { Prisma } from "@/server/db/types";

type Fields = Record<string, unknown>;

/** One statement, and how its outcome becomes Prisma's answer. */
export interface PlainSql {
  text: string;
  parameters: unknown[];
  answer: "rows" | "row" | "row or throw" | "count" | "changed";
}

const ANSWERS: Record<string, PlainSql["answer"]> = {
  findMany: "rows",
  findFirst: "row",
  findUnique: "row",
  findUniqueOrThrow: "row or throw",
  count: "count",
  deleteMany: "changed",
};
const COMPARISONS: Record<string, string> = { gt: ">", gte: ">=", lt: "<", lte: "<=", not: "<>" };

/** Each table's columns, and the list that selects them all. */
const TABLES = new Map(
  Object.keys(Prisma.ModelName).map((table) => {
    const columns = Object.keys(Reflect.get(Prisma, `${table}ScalarFieldEnum`));
    return [table, { columns: new Set(columns), all: columns.map((column) => `"${column}"`).join(", ") }];
  }),
);

/**
 * The SQL for a Prisma call that reads or deletes by plain comparisons in one table. Prisma takes longer over such a
 * call than PostgreSQL does. Null for every other call, which Prisma must make itself.
 */
export function plainSql(table: string, verb: string, args: Fields = {}): PlainSql | null {
  const answer = ANSWERS[verb];
  const { where, select, orderBy, take = verb === "findFirst" ? 1 : undefined, ...others } = args;
  if (!answer || Object.keys(others).length > 0) return null;
  if (take !== undefined && !(orderBy && Number(take) >= 0)) return null;

  const writer = new Writer(table);
  const verbs = { changed: "DELETE", count: "SELECT count(*)::int AS count" } as Fields;
  const text = [
    verbs[answer] ?? `SELECT ${writer.selection(select as Fields | undefined)}`,
    `FROM "${table}" WHERE ${writer.filter((where ?? {}) as Fields) || "true"}`,
    orderBy ? `ORDER BY ${writer.order([orderBy as Fields].flat())}` : "",
    take === undefined ? "" : `LIMIT ${writer.parameter(take)}`,
  ].join(" ");
  const fits = writer.understood && !(answer in verbs && (select || orderBy));
  return fits ? { text, parameters: writer.parameters, answer } : null;
}

class Writer {
  readonly parameters: unknown[] = [];
  understood = true;

  constructor(private readonly table: string) {}

  selection(select: Fields | undefined): string {
    if (!select) return TABLES.get(this.table)?.all ?? this.giveUp();
    return given(select)
      .map(([name, wanted]) => (wanted === true ? this.column(name) : this.giveUp()))
      .join(", ");
  }

  order(keys: Fields[]): string {
    return keys
      .flatMap(given)
      .map(([name, way]) => (way === "asc" || way === "desc" ? `${this.column(name)} ${way}` : this.giveUp()))
      .join(", ");
  }

  filter(where: Fields): string {
    return given(where)
      .map(([name, test]) => {
        if (name !== "OR" && name !== "AND") return this.condition(this.column(name), test);
        const parts = [test as Fields].flat().map((part) => this.filter(part) || this.giveUp());
        return `(${parts.join(` ${name} `) || this.giveUp()})`;
      })
      .join(" AND ");
  }

  parameter(value: unknown): string {
    const isScalar = value instanceof Date || typeof value !== "object";
    return isScalar ? `$${this.parameters.push(value)}` : this.giveUp();
  }

  private condition(column: string, test: unknown): string {
    if (test === null) return `${column} IS NULL`;
    if (test instanceof Date || typeof test !== "object") return `${column} = ${this.parameter(test)}`;
    const parts = given(test as Fields).map(([operator, value]) => this.comparison(column, operator, value));
    return parts.join(" AND ") || this.giveUp();
  }

  private comparison(column: string, operator: string, value: unknown): string {
    if (operator === "not" && value === null) return `${column} IS NOT NULL`;
    if (operator in COMPARISONS) return `${column} ${COMPARISONS[operator]} ${this.parameter(value)}`;
    if ((operator !== "in" && operator !== "notIn") || !Array.isArray(value)) return this.giveUp();
    if (value.length === 0) return String(operator === "notIn");
    return `${column} ${operator === "in" ? "IN" : "NOT IN"} (${value.map((each) => this.parameter(each))})`;
  }

  private column(name: string): string {
    return TABLES.get(this.table)?.columns.has(name) ? `"${name}"` : this.giveUp();
  }

  private giveUp(): string {
    this.understood = false;
    return "?";
  }
}

/** Prisma ignores what is undefined. */
function given(fields: Fields): [string, unknown][] {
  return Object.entries(fields).filter(([, value]) => value !== undefined);
}
