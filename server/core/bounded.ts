import { z } from "zod";

// We count entries ourselves, because Zod's `max` parses them all first, which is slow for a huge input.

function sizeOf(value: unknown): number {
  if (Array.isArray(value)) return value.length;
  return typeof value === "object" && value !== null ? Object.keys(value).length : 0;
}

/** Refuses a list or an object of more than `max` entries, before any of them is parsed. */
export function atMost<T>(max: number, schema: z.ZodType<T>): z.ZodType<T> {
  return z
    .unknown()
    .refine((value) => sizeOf(value) <= max, `it has more than ${max.toLocaleString("en-US")} entries`)
    .pipe(schema);
}

export function listOf<T>(row: z.ZodType<T>, max: number): z.ZodType<T[]> {
  return atMost(max, z.array(row));
}

/** Parses the first `max` entries of a list and ignores the rest. */
export function firstRows<T>(row: z.ZodType<T>, max: number): z.ZodType<T[]> {
  return z.preprocess((value) => (Array.isArray(value) ? value.slice(0, max) : value), z.array(row));
}
