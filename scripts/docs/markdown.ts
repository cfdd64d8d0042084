import type { JsonSchema } from "@/server/api/procedures";

export function code(text: unknown): string {
  return `\`${text}\``;
}

export function fenced(language: string, ...lines: string[]): string {
  return [`\`\`\`${language}`, ...lines, "```"].join("\n");
}

export function table(headers: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replace(/\s*\n\s*/g, " ")).join(" | ")} |`;
  return [line(headers), `|${"---|".repeat(headers.length)}`, ...rows.map(line)].join("\n");
}

/** A schema in a few words, such as "integer, 0 to 100, or null". */
export function describeType(schema: JsonSchema | boolean | undefined): string {
  if (typeof schema !== "object") return "any";
  const options =
    schema.anyOf ??
    schema.oneOf ??
    (Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : null);
  if (options) return [...new Set(options.map(describeType))].join(" or ");
  if (schema.enum) return schema.enum.map(code).join(", ");
  if (schema.const !== undefined) return code(schema.const);
  switch (schema.type) {
    case "array":
      return `list of ${describeType(schema.items as JsonSchema)}`;
    case "integer":
    case "number":
      return schema.type + describeRange(schema);
    case "string":
      if (schema.format === "date-time") return "time";
      return schema.maxLength ? `text (up to ${figure(schema.maxLength)} characters)` : "text";
    case "object":
      return !schema.properties && schema.additionalProperties
        ? `map to ${describeType(schema.additionalProperties)}`
        : "object";
    default:
      return String(schema.type ?? "any");
  }
}

function describeRange({ minimum, exclusiveMinimum, maximum }: JsonSchema): string {
  // Integers come with the bounds of their machine type, which tell a reader nothing.
  const isChosen = (bound: unknown): bound is number =>
    typeof bound === "number" && Math.abs(bound) < 2 ** 31 - 1;
  if (isChosen(minimum) && isChosen(maximum)) return ` (${figure(minimum)} to ${figure(maximum)})`;
  const bounds = [
    isChosen(minimum) && `${figure(minimum)} or more`,
    isChosen(exclusiveMinimum) && `above ${figure(exclusiveMinimum)}`,
    isChosen(maximum) && `up to ${figure(maximum)}`,
  ].filter(Boolean);
  return bounds.length > 0 ? ` (${bounds.join(", ")})` : "";
}

function figure(value: number): string {
  return value.toLocaleString("en-US");
}
