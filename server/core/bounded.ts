import { z } from "zod";

// Zod's own `max` parses every entry before it counts them, which is the very cost that a bound is there to prevent.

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

/** For a list whose tail can be done without. */
export function firstRows<T>(row: z.ZodType<T>, max: number): z.ZodType<T[]> {
  return z.preprocess((value) => (Array.isArray(value) ? value.slice(0, max) : value), z.array(row));
}
