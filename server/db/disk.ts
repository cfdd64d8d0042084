import fs from "node:fs";

export const MEGABYTE = 1024 * 1024;

export function freeBytes(folder: string): number {
  const { bavail, bsize } = fs.statfsSync(folder);
  return bavail * bsize;
}
