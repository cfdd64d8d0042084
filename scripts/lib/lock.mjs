import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * Keeps two commands in one checkout from installing or building at once.
 * @param {string} path
 * @param {() => void} body
 * @returns {Promise<void>}
 */
export async function withLock(path, body) {
  for (let tries = 0; !take(path); tries++) {
    if (tries === 10)
      console.error(`Waiting for another command's set-up. If none is running, delete ${path}.`);
    await sleep(200);
  }
  try {
    body();
  } finally {
    rmSync(path, { force: true });
  }
}

/** @type {(path: string) => boolean} */
function take(path) {
  try {
    writeFileSync(path, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    // If the lock cannot be written, the checkout is read-only, so nobody else can be building either.
    if (error.code !== "EEXIST") return true;
    if (isAbandoned(path)) rmSync(path, { force: true });
    return false;
  }
}

/** @type {(path: string) => boolean} */
function isAbandoned(path) {
  try {
    const holder = Number(readFileSync(path, "utf8"));
    // A lock with our own process id is an old one, since a restarted container reuses its ids.
    return holder === process.pid || !process.kill(holder, 0);
  } catch (error) {
    return error.code === "ESRCH";
  }
}
