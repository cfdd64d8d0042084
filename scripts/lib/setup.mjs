// Brings a checkout up to date. It runs before anything is installed, so it uses only Node's own modules.
import "../../bin/node-version.js";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "./lock.mjs";
import { ROOT, run } from "./run.mjs";

/**
 * Each build leaves a stamp, a hash of its sources, among its outputs.
 * @typedef {{ doing: string, sources: string[], stamp: string, command: [string, ...string[]], env?: object }} Build
 */

/** @type {Build} */
export const CLIENT = {
  doing: "Generating the database client",
  sources: ["prisma/schema.prisma", "prisma/models"],
  stamp: "server/db/generated/.stamp",
  command: [process.execPath, "scripts/db-generate.mjs"],
};

/** @type {Build} */
export const BLANK = {
  doing: "Making an empty database",
  sources: ["scripts/db-blank.mjs"],
  stamp: "prisma/generated/.stamp",
  command: [process.execPath, "scripts/db-blank.mjs"],
};

/** @type {Build} */
export const SERVER = {
  doing: "Building the server",
  sources: ["cli", "inngest", "server", "sim", "scripts/lib/bundle.mjs"],
  stamp: "dist/.stamp",
  command: [process.execPath, "scripts/bundle.mjs"],
};

/** @type {Build} */
const CONSOLE = {
  doing: "Building the console, which takes about a minute",
  sources: ["app", "components", "server", "next.config.js", "postcss.config.mjs"],
  stamp: ".next/.stamp",
  command: ["next", "build"],
  env: { NODE_ENV: "production" },
};

/** All that serving needs, in the order in which it is built. */
export const PRODUCT = [CLIENT, BLANK, SERVER, CONSOLE];

/**
 * Installs if the lockfile has changed, and runs the builds whose sources have. All output goes to stderr.
 * @param {Build[]} builds
 * @returns {Promise<void>}
 */
export function setUp(builds) {
  return withLock(join(ROOT, ".setup.lock"), () => {
    if (!isInstalled()) {
      // `npm install --global GIT_URL` passes its own flags down to this install.
      const flags = ["--include=dev", "--ignore-scripts", "--no-audit", "--global=false", "--dry-run=false"];
      step("Installing dependencies", ["npm", "ci", ...flags, "--location=project", `--prefix=${ROOT}`]);
    }
    for (const { doing, sources, stamp, command, env } of builds) {
      const hash = hashOf(["package-lock.json", ...sources]);
      if (readIfThere(stamp) === hash) continue;
      step(doing, command, env);
      writeFileSync(join(ROOT, stamp), hash);
    }
  });
}

/** @type {(doing: string, command: [string, ...string[]], env?: object) => void} */
function step(doing, [program, ...args], env) {
  console.error(`${doing}…`);
  if (run(program, args, { stdio: ["ignore", 2, 2], env })) return;
  console.error("fleetwarden: Set-up failed. The cause is above.");
  process.exit(1);
}

/**
 * Compares the lockfile with npm's own record of what it installed, so a plain `npm ci` counts too.
 * @returns {boolean}
 */
function isInstalled() {
  const wanted = JSON.parse(readIfThere("package-lock.json")).packages;
  const installed = JSON.parse(readIfThere("node_modules/.package-lock.json") || "{}").packages ?? {};
  return Object.entries(wanted).every(
    ([path, { version, optional }]) =>
      path === "" || installed[path]?.version === version || (optional && !installed[path]),
  );
}

/** @type {(sources: string[]) => string} */
function hashOf(sources) {
  const hash = createHash("sha256");
  for (const file of sources.flatMap(filesUnder))
    hash.update(`${file}\0`).update(readFileSync(join(ROOT, file)));
  return hash.digest("hex");
}

/** @type {(path: string) => string[]} */
function filesUnder(path) {
  const stats = statSync(join(ROOT, path), { throwIfNoEntry: false });
  if (!stats || path.endsWith(".test.ts")) return [];
  if (!stats.isDirectory()) return [path];
  return readdirSync(join(ROOT, path))
    .sort()
    .flatMap((name) => filesUnder(`${path}/${name}`));
}

/** @type {(path: string) => string} */
function readIfThere(path) {
  return existsSync(join(ROOT, path)) ? readFileSync(join(ROOT, path), "utf8") : "";
}
