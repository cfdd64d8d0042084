import { z } from "zod";

/** The largest id that the database's columns hold. */
const MAX_ID = 2 ** 31 - 1;

export const idSchema = z.number().int().min(0).max(MAX_ID);
export const timeSchema = z.iso.datetime();

export function iso(time: Date | number | null | undefined): string | null {
  return time === null || time === undefined ? null : new Date(time).toISOString();
}

/** Null where there is nothing to divide by: a cost per job is unknown, not infinite, before the first job. */
export function ratio(amount: number, per: number | null): number | null {
  return per !== null && per > 0 ? amount / per : null;
}
