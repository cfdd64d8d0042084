import fs from "node:fs";
import { defineFact } from "./facts";

export const MEGABYTE = 1024 * 1024;

/** Why nothing may be rented for now, though the database still works. */
export const storageFact = defineFact<{ problem: string | null }>("storage", { problem: null });

export function freeBytes(folder: string): number {
  const { bavail, bsize } = fs.statfsSync(folder);
  return bavail * bsize;
}
