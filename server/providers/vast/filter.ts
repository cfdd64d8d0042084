import { Problem } from "@/server/core/errors";
import { plainText, truncate } from "@/server/core/text";
import { driverNumber, FILTER_ALIASES, FILTER_FIELDS, type FilterField } from "./filter-fields";

export type Operator = "eq" | "neq" | "gt" | "gte" | "lt" | "lte" | "in" | "notin";
export type Value = number | string | boolean | null;

/** One comparison, in the API's names and units. */
export interface Clause {
  /** As the operator wrote it. */
  text: string;
  field: string;
  operator: Operator;
  /** Exactly one, unless the operator is `in` or `notin`. */
  values: Value[];
  /** The CLI's default, which applies until the filter names its field. */
  implied: boolean;
}

const MAX_FILTER_CHARACTERS = 2_000;

const OPERATORS = new Map<string, Operator>([
  ...(["eq", "neq", "gt", "gte", "lt", "lte", "in", "notin"] as const).map((name) => [name, name] as const),
  ["=", "eq"],
  ["==", "eq"],
  ["!=", "neq"],
  ["noteq", "neq"],
  [">", "gt"],
  [">=", "gte"],
  ["<", "lt"],
  ["<=", "lte"],
  ["nin", "notin"],
]);

const IMPLIED: Clause[] = Object.entries({ verified: true, external: false, rentable: true }).map(
  ([field, value]) => ({ text: `${field}=${value}`, field, operator: "eq", values: [value], implied: true }),
);

const WILDCARDS = new Set(["any", "*", "?"]);

/** A field, an operator in symbols or words, and a list, a quoted string or a word. */
const COMPARISON =
  /(\w+)(?: ?([=<>!]+)| ([lg]te?|n?eq|n?in|not ?eq|not ?in)(?=[ []|$)) ?(\[[^\]]*\]|"[^"]*"|'[^']*'|[^ ]*),? ?/y;

/** Reads a filter in the syntax and units of `vastai search offers`. */
export function parseOfferFilter(filter: string): Clause[] {
  if (filter.length > MAX_FILTER_CHARACTERS) {
    throw invalid(`it is longer than ${MAX_FILTER_CHARACTERS.toLocaleString("en-US")} characters`);
  }
  const source = normalise(filter);
  let clauses = IMPLIED;
  for (let at = 0; at < source.length; ) {
    COMPARISON.lastIndex = at;
    const match = COMPARISON.exec(source);
    if (!match) throw invalid(`expected a comparison such as gpu_ram>=24 at ${quote(source.slice(at))}`);
    clauses = withComparison(clauses, match);
    at += match[0].length;
  }
  return clauses;
}

/** Filters are pasted from shells and documents, with those places' quotes and line breaks. */
function normalise(filter: string): string {
  const source = filter
    .replace(/[“”]/g, '"')
    .replace(/[‘’]/g, "'")
    .replace(/\\\r?\n/g, " ")
    .replace(/\s+/g, " ")
    .trim();
  return /^(["']).*\1$/.test(source) ? source.slice(1, -1).trim() : source;
}

function withComparison(clauses: Clause[], match: RegExpExecArray): Clause[] {
  const [whole, name = "", symbols, word = "", written = ""] = match;
  const text = whole.replace(/,? ?$/, "");
  const field = FILTER_ALIASES.get(name) ?? name;
  const definition = FILTER_FIELDS.get(field);
  if (!definition) throw invalid(`${quote(name)} is not a field of \`vastai search offers\``);
  const operator = OPERATORS.get(symbols ?? word.replace(" ", ""));
  if (!operator)
    throw invalid(`${quote(text)} has an unknown operator; use <, <=, =, !=, >=, >, in or notin`);

  const items = splitItems(written, operator, text);
  if (items.some((item) => WILDCARDS.has(item))) {
    if (operator !== "eq") throw invalid(`${quote(text)} has a wildcard, which works only with =`);
    return clauses.filter((clause) => clause.field !== field);
  }
  const values = items.map((item) => parseValue(item, definition, text));
  // As in the CLI, the last of two comparisons with one field and operator wins.
  const kept = clauses.filter((old) => old.field !== field || !(old.implied || old.operator === operator));
  return [...kept, { text, field, operator, values, implied: false }];
}

function splitItems(written: string, operator: Operator, text: string): string[] {
  if (/^["'[]/.test(written) && !/^(".*"|'.*'|\[.*\])$/.test(written)) {
    throw invalid(`${quote(text)} opens a quote or a list and does not close it`);
  }
  const items = written
    .replace(/^\[(.*)\]$/, "$1")
    .split(",")
    .map((item) => item.trim().replace(/^["']|["']$/g, ""))
    .filter((item) => item !== "");
  if (items.length === 0) throw invalid(`${quote(text)} has no value`);
  if (items.length > 1 && operator !== "in" && operator !== "notin") {
    throw invalid(`${quote(text)} has several values; write decimals with a point, and lists as in [a,b]`);
  }
  return items;
}

function parseValue(item: string, { kind, scale = 1 }: FilterField, text: string): Value {
  if (item === "null" || item === "None") return null;
  switch (kind) {
    case "text":
      return item.replaceAll("_", " ");
    case "boolean":
      if (/^(true|false|1|0)$/i.test(item)) return /^(true|1)$/i.test(item);
      throw invalid(`${quote(text)} needs true or false`);
    case "driver": {
      const version = /^\d{7,9}$/.test(item) ? Number(item) : driverNumber(item);
      if (version === null) throw invalid(`${quote(text)} needs a version such as 535.86.05`);
      return version;
    }
    case "number": {
      // Rounded, since 16.1 × 1000 is a hair above 16,100 and would shut out a machine with exactly that.
      const scaled = Number((Number(item) * scale).toPrecision(15));
      if (/^[-+]?[\d.]+(e[-+]?\d+)?$/i.test(item) && Number.isFinite(scaled)) return scaled;
      throw invalid(`${quote(text)} needs a number, without a unit`);
    }
  }
}

function quote(text: string): string {
  return `"${truncate(plainText(text), 60)}"`;
}

function invalid(cause: string): Problem {
  return new Problem(400, "invalid_offer_filter", `The offer filter cannot be read: ${cause}.`);
}
