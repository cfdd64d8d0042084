import { z } from "zod";
import { plainText, truncate } from "@/server/core/text";

/** vast.ai prices disk by the month, and counts this many hours in one. */
export const HOURS_PER_MONTH = 720;

export const MB_PER_GB = 1_000;

/** Within PostgreSQL's integer, in which ids are stored. */
export const id = z.int32().positive();

/** A field that may be absent, null or nonsense: all three mean "unknown". */
export function unknownUnless<T>(schema: z.ZodType<T>): z.ZodType<T | null> {
  return schema.nullable().catch(null);
}

export const quantity = unknownUnless(z.number().min(0));

/** Hosts write some of this text, so it is made plain and bounded before anything else sees it. */
export function words(maxCharacters: number): z.ZodType<string | null> {
  return unknownUnless(
    z.string().transform((text) => truncate(plainText(text).trim(), maxCharacters) || null),
  );
}

/** A place without a region reads ", US". */
export const place = words(100).transform((text) => text?.replace(/^, */, "") || null);
