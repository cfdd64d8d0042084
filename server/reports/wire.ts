import { z } from "zod";
import { MAX_INT } from "@/server/db/types";

export const idSchema = z.number().int().min(0).max(MAX_INT);
export const timeSchema = z.iso.datetime();

export function iso(time: Date | number | null | undefined): string | null {
  return time === null || time === undefined ? null : new Date(time).toISOString();
}

/** Null where there is nothing to divide by: a cost per job is unknown, not infinite, before the first job. */
export function ratio(amount: number, per: number | null): number | null {
  return per !== null && per > 0 ? amount / per : null;
}
