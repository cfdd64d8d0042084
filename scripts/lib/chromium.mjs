import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { run } from "./run.mjs";

/** The headless shell comes first, because it starts fastest. */
const NAMES = [
  "chromium-headless-shell",
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
];

/**
 * Undefined leaves Playwright to use a browser of its own.
 * @returns {string | undefined}
 */
export function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** @returns {boolean} whether there is a browser now */
export function ensureChromium() {
  if (findChromium()) return true;
  console.error("Installing Chromium…");
  const isRootOnDebian = process.getuid?.() === 0 && existsSync("/etc/debian_version");
  if (isRootOnDebian && run("apt-get", ["update", "-qq"])) {
    const install = ["install", "-y", "-qq", "--no-install-recommends", "chromium", "fonts-liberation"];
    if (run("apt-get", install, { env: { DEBIAN_FRONTEND: "noninteractive" } }) && findChromium())
      return true;
  }
  return run("playwright", ["install", "chromium"]);
}
