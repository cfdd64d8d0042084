// Runs every check, even after one fails, and ends with `N passed, N failed`.
import { existsSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensureChromium } from "./lib/chromium.mjs";
import { runAside } from "./lib/run.mjs";
import { PRODUCT, setUp } from "./lib/setup.mjs";

/** @typedef {{ passed: number, failed: number, skipped: number, retried?: string[] }} Counts */

/** Many tests run real servers in real time, which a busy computer can upset. The summary names each that needed this. */
const RETRIES = 1;

const reports = mkdtempSync(join(tmpdir(), "fleetwarden-reports-"));

/** @type {Record<string, () => Promise<Counts>>} */
const STEPS = {
  Lint: () => check("biome", ["check", "--error-on-warnings"]),
  Types: () => check("tsc", []),
  "Migration drift": () => check("npm", ["run", "-s", "db:check"]),
  "Generated docs": () => check("npm", ["run", "-s", "docs", "--", "--check"]),
};

/** @type {(command: string, args: string[]) => Promise<Counts>} */
async function check(command, args) {
  const ok = await runAside(command, args);
  return { passed: Number(ok), failed: Number(!ok), skipped: 0 };
}

/** @returns {Promise<Counts>} */
async function vitest() {
  const path = join(reports, "vitest.json");
  const args = [
    "run",
    `--retry=${RETRIES}`,
    "--reporter=default",
    "--reporter=json",
    `--outputFile.json=${path}`,
  ];
  return counted(await runAside("vitest", args), path, (report) => ({
    passed: report.numPassedTests,
    failed: report.numFailedTests,
    skipped: report.numPendingTests + report.numTodoTests,
    retried: report.testResults
      .flatMap(({ assertionResults }) => assertionResults)
      .filter(({ status, failureMessages }) => status === "passed" && failureMessages.length > 0)
      .map(({ fullName, failureMessages }) => `${fullName}: ${failureMessages[0].split("\n")[0]}`),
  }));
}

/** @type {(output: number) => Promise<Counts>} */
async function playwright(output) {
  const path = join(reports, "playwright.json");
  const options = { env: { PLAYWRIGHT_JSON_OUTPUT_FILE: path }, stdio: ["ignore", output, output] };
  const args = ["test", `--retries=${RETRIES}`, "--reporter=list,json"];
  const ok = ensureChromium() && (await runAside("playwright", args, options));
  return counted(ok, path, ({ stats }) => ({
    passed: stats.expected + stats.flaky,
    failed: stats.unexpected,
    skipped: stats.skipped,
    retried: stats.flaky > 0 ? [`${stats.flaky} in the browser, listed above as flaky`] : [],
  }));
}

/** @type {(name: string, step: () => Promise<Counts>) => Promise<Counts & { name: string, seconds: number }>} */
async function timed(name, step) {
  const beganAtMs = performance.now();
  return { name, ...(await step()), seconds: Math.round((performance.now() - beganAtMs) / 1_000) };
}

/**
 * A runner can fail with no failed test, as when a file does not load. That counts as one.
 * @type {(ok: boolean, path: string, read: (report: any) => Counts) => Counts}
 */
function counted(ok, path, read) {
  if (!existsSync(path)) return { passed: 0, failed: 1, skipped: 0 };
  const counts = read(JSON.parse(readFileSync(path, "utf8")));
  return { ...counts, failed: Math.max(counts.failed, Number(!ok)) };
}

await setUp(PRODUCT);

// The browser tests run beside the quick checks. Beside Vitest, a slow computer could not keep up with the sandbox.
const browserLog = join(reports, "playwright.log");
const browsing = timed("Playwright", () => playwright(openSync(browserLog, "w")));
const results = [];
for (const [name, step] of Object.entries(STEPS)) {
  console.log(`\n== ${name}`);
  results.push(await timed(name, step));
}
console.log("\n== Playwright");
results.push(await browsing);
console.log(readFileSync(browserLog, "utf8"));
console.log("\n== Vitest");
results.push(await timed("Vitest", vitest));
rmSync(reports, { recursive: true, force: true });

console.log("\n== Summary");
for (const { name, failed, seconds } of results)
  console.log(`${name}: ${failed ? "FAILED" : "ok"} (${seconds} s)`);
for (const test of results.flatMap(({ retried = [] }) => retried))
  console.log(`Passed only at a second try: ${test}`);

const [passed, failed, skipped] = ["passed", "failed", "skipped"].map((key) =>
  results.reduce((sum, result) => sum + result[key], 0),
);
const skipsFail = process.env.FLEETWARDEN_REQUIRE_SERVICES === "1";
if (skipped > 0)
  console.log(`Tests that did not run: ${skipped}.${skipsFail ? " Here each is a failure." : ""}`);
const failures = failed + (skipsFail ? skipped : 0);
console.log(`${passed} passed, ${failures} failed`);
process.exitCode = failures > 0 ? 1 : 0;
