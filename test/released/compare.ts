import type { JsonSchema } from "@/server/api/procedures";

/** Lists the values in `before` that `now` has lost or changed. Additions are allowed. */
export function losses(before: unknown, now: unknown, path = ""): string[] {
  if (typeof before !== "object" || before === null || typeof now !== "object" || now === null) {
    return before === now ? [] : [`${path}: ${JSON.stringify(before)} is now ${JSON.stringify(now)}`];
  }
  const held = now as Record<string, unknown>;
  return Object.entries(before).flatMap(([key, value]) => losses(value, held[key], `${path}/${key}`));
}

function optionsOf(schema: JsonSchema): JsonSchema[] {
  if (Array.isArray(schema.type)) return schema.type.map((type) => ({ ...schema, type }));
  return (schema.anyOf ?? schema.oneOf)?.flatMap(optionsOf) ?? [schema];
}

function lowest({ minimum, exclusiveMinimum, minLength, minItems }: JsonSchema): number {
  return Number(minimum ?? exclusiveMinimum ?? minLength ?? minItems ?? Number.NEGATIVE_INFINITY);
}

function highest({ maximum, exclusiveMaximum, maxLength, maxItems }: JsonSchema): number {
  return Number(maximum ?? exclusiveMaximum ?? maxLength ?? maxItems ?? Number.POSITIVE_INFINITY);
}

/** Lists the changes from the schema `before` to `now` that would break an existing client. */
export function breaks(
  before: JsonSchema,
  now: JsonSchema | undefined,
  side: "request" | "reply",
  path = "",
): string[] {
  if (!now) return [`${path} is gone`];
  return optionsOf(before).flatMap((old) => {
    const tries = optionsOf(now)
      .filter(({ type }) => type === old.type)
      .map((option) => optionBreaks(old, option, side, path));
    return tries.toSorted((a, b) => a.length - b.length)[0] ?? [`${path} cannot be ${old.type}`];
  });
}

function optionBreaks(old: JsonSchema, now: JsonSchema, side: "request" | "reply", path: string): string[] {
  const [fewer, more] = side === "request" ? [now.required, old.required] : [old.required, now.required];
  const isNarrower = side === "request" && (lowest(now) > lowest(old) || highest(now) < highest(old));
  const parts = [
    ...Object.keys(old.properties ?? {}).map((key) => [key, old.properties?.[key], now.properties?.[key]]),
    ["items", old.items, now.items],
  ].filter(([, part]) => typeof part === "object") as [string, JsonSchema, JsonSchema | undefined][];
  return [
    ...(old.enum ?? []).filter((value) => !now.enum?.includes(value)).map((value) => `${path} lost ${value}`),
    ...(fewer ?? [])
      .filter((key) => !more?.includes(key))
      .map((key) => `${path}/${key} changed in being required`),
    ...(isNarrower ? [`${path} takes less`] : []),
    ...parts.flatMap(([key, before, after]) => breaks(before, after, side, `${path}/${key}`)),
  ];
}
