import { z } from "zod";
import { counted } from "./format";

const TYPES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a set of keys and values",
  record: "a set of keys and values",
};

const FORMATS: Record<string, string> = {
  datetime: "a time such as 2026-03-01T12:00:00Z",
  date: "a date such as 2026-03-01",
  url: "an address such as https://example.com",
};

/** Stands for the limits of numbers themselves, which mean nothing to a person. */
const OUT_OF_RANGE = "is far out of range";

function bound(origin: string, words: string, limit: number | bigint): string {
  if (origin === "string") return `must have ${words} ${counted(Number(limit), "character")}`;
  if (origin === "array") return `must have ${words} ${counted(Number(limit), "item")}`;
  return Math.abs(Number(limit)) >= Number.MAX_SAFE_INTEGER ? OUT_OF_RANGE : `must be ${words} ${limit}`;
}

/** Words a fault to follow the name of what is wrong, as in "max_instances: must be at most 2000". */
function explain(issue: z.core.$ZodRawIssue): string {
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined ? "is missing" : `must be ${TYPES[issue.expected] ?? issue.expected}`;
    case "too_big":
      return bound(issue.origin, issue.inclusive ? "at most" : "less than", issue.maximum);
    case "too_small":
      if (issue.origin === "string" && issue.minimum === 1) return "must not be empty";
      return bound(issue.origin, issue.inclusive ? "at least" : "more than", issue.minimum);
    case "invalid_value":
      return `must be ${issue.values.length > 1 ? "one of " : ""}${issue.values.join(", ")}`;
    case "invalid_format":
      return FORMATS[issue.format] ? `must be ${FORMATS[issue.format]}` : "is not in the expected form";
    case "unrecognized_keys":
      return `has no use for ${issue.keys.join(", ")}`;
    case "invalid_key":
      return issue.issues[0]?.message ?? "is not a valid name";
    default:
      return "is not in the expected form";
  }
}

// A schema's own message still comes first. This is global because tRPC and MCP run the schemas for us.
z.config({ customError: explain });

/** One line for each value that is wrong, such as "tick_seconds: must be at least 1". */
export function faultsIn({ issues }: z.ZodError, ...within: string[]): string[] {
  const byPlace = new Map<string, string>();
  for (const { path, message } of issues) {
    const place = [...within, ...path].join(".");
    if ((byPlace.get(place) ?? OUT_OF_RANGE) === OUT_OF_RANGE) byPlace.set(place, message);
  }
  return [...byPlace].map(([place, message]) => (place ? `${place}: ${message}` : message));
}
