import { z } from "zod";
import { MAX_INT } from "@/server/db/types";

export const idSchema = z.number().int().min(0).max(MAX_INT);
export const timeSchema = z.iso.datetime();

export function iso(time: Date | number | null | undefined): string | null {
  return time === null || time === undefined ? null : new Date(time).toISOString();
}

/** The cost per job, as every page means it. It is unknown, not infinite, until a whole job is finished. */
export function ratio(dollars: number, jobs: number): number | null {
  return jobs >= 1 ? dollars / jobs : null;
}
