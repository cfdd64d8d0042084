import fs from "node:fs";
import { z } from "zod";
import { defineFact } from "./facts";

export const MEGABYTE = 1024 * 1024;

/** A storage problem that stops renting for now, although the database still works. */
export const storageFact = defineFact(
  "storage",
  z.object({ problem: z.string().nullable() }),
  { problem: null },
  { problem: "The last check of the disk cannot be read, so nothing is rented until the next." },
);

export function freeBytes(folder: string): number {
  const { bavail, bsize } = fs.statfsSync(folder);
  return bavail * bsize;
}
