import type { Clause, Value } from "./filter";
import { FILTER_FIELDS, type OfferRow } from "./filter-fields";

/** Checks a clause here, since vast.ai returns offers that its own filters should have dropped. */
export function satisfies(row: OfferRow, clause: Clause): boolean {
  if (FILTER_FIELDS.get(clause.field)?.isSwitch) return true;
  const actual = valueIn(row, clause.field);
  const listed = clause.values.some((value) => equal(actual, value));
  // A value that the offer leaves out fails the operator's clause. The CLI's default clauses are left to vast.ai.
  if (actual === null) return clause.implied || (listed && ["eq", "in"].includes(clause.operator));

  const [limit = null] = clause.values;
  switch (clause.operator) {
    case "eq":
    case "in":
      return listed;
    case "neq":
    case "notin":
      return !listed;
    case "gt":
      return limit !== null && actual > limit;
    case "gte":
      return limit !== null && actual >= limit;
    case "lt":
      return limit !== null && actual < limit;
    case "lte":
      return limit !== null && actual <= limit;
  }
}

function valueIn(row: OfferRow, name: string): Value {
  const field = FILTER_FIELDS.get(name);
  const value = field?.read ? field.read(row) : row[name];
  switch (field?.kind) {
    case "text":
      return typeof value === "string" ? value.trim().replaceAll("_", " ") : null;
    case "boolean":
      // Some flags come as 0 and 1.
      return typeof value === "boolean" || typeof value === "number" ? Boolean(value) : null;
    default:
      return typeof value === "number" ? value : null;
  }
}

function equal(actual: Value, wanted: Value): boolean {
  if (typeof actual !== "string" || typeof wanted !== "string") return actual === wanted;
  return actual.toLowerCase() === wanted.toLowerCase();
}
