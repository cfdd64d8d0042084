// npm run bench -- console: each page's data, and the time from a change to the screen, with 200 instances and a
// generated year of history. It runs the built product on the embedded database, against a simulated vast.ai.
import { readFileSync } from "node:fs";
import { chromium, type Page } from "@playwright/test";
import { PAGES } from "@/components/shell/pages";
import { findChromium } from "@/scripts/lib/chromium.mjs";
import { Product } from "@/test/product";
import { serveWorld } from "@/test/served-world";
import { seedFleet } from "./support/fleet";

const INSTANCES = 200;
const READS = 40;
const CHANGES = 20;
const DATA_TARGET_MS = 200;
const SCREEN_TARGET_MS = 1_000;

/** The slowest views of the pages that have several. */
const VIEWS = [
  "/demand?range=24h",
  "/demand?range=30d",
  "/demand?range=1y",
  "/fleet?view=past",
  "/offers?view=hosts",
  "/activity?search=matches+nothing",
  "/activity?actor=agent&kind=stop",
];

/** The stream of changes, the query that waits for vast.ai, and What if's simulation, which takes seconds in a thread. */
const NOT_TIMED = /system\.changed|costs\.charges|whatIf\.replay/;

function p95(values: number[]): number {
  return Math.round(values.toSorted((a, b) => a - b)[Math.ceil(values.length * 0.95) - 1] ?? Number.NaN);
}

/** User and system time so far. NaN where there is no /proc. */
function cpuMs(pid: number | undefined): number {
  if (process.platform !== "linux") return Number.NaN;
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^.*\) /, "")
    .split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

/** Whatever the page asks for when a browser opens it, the shell's queries included. */
async function queriesOf(page: Page, path: string): Promise<string[]> {
  const urls = new Set<string>();
  page.on("request", (request) => {
    if (request.method() === "GET" && request.url().includes("/api/trpc/")) urls.add(request.url());
  });
  await page.goto(path);
  await page.getByText("Up to date", { exact: true }).first().waitFor();
  await page.waitForFunction(() => !document.querySelector("[aria-label=Loading]"));
  page.removeAllListeners("request");
  await page.goto("about:blank");
  return [...urls].filter((url) => !NOT_TIMED.test(url)).map((url) => url.slice(new URL(url).origin.length));
}

async function timeData(
  product: Product,
  queries: string[],
): Promise<{ p95_ms: number; server_cpu_ms: number }> {
  const times: number[] = [];
  const cpuBefore = cpuMs(product.pid);
  for (let read = 0; read < READS; read++) {
    const start = performance.now();
    await Promise.all(queries.map((query) => call(product, "GET", query)));
    times.push(performance.now() - start);
  }
  return { p95_ms: p95(times), server_cpu_ms: Math.round((cpuMs(product.pid) - cpuBefore) / READS) };
}

async function call(product: Product, method: string, path: string, body?: object): Promise<void> {
  const response = await product.api(method, path, body);
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`);
}

/** From sending a change over the API to the frame that shows it. `change` makes `text` come and go in turn. */
async function timeScreen(
  page: Page,
  path: string,
  text: string,
  change: (on: boolean) => Promise<void>,
): Promise<number> {
  await page.goto(path);
  await page.waitForFunction(
    () => document.querySelector("main section") && !document.querySelector("[aria-label=Loading]"),
  );
  const times: number[] = [];
  for (let turn = 0; turn < CHANGES; turn++) {
    const on = turn % 2 === 0;
    const start = performance.now();
    const shown = page.waitForFunction(
      (wanted) =>
        [...document.querySelectorAll("tbody, dl")].some((part) => part.textContent.includes(wanted.text)) ===
        wanted.on,
      { text, on },
    );
    await Promise.all([change(on), shown]);
    times.push(performance.now() - start);
  }
  return p95(times);
}

async function measure(product: Product, page: Page, vastId: number | undefined): Promise<boolean> {
  const paths = [
    ...Object.values(PAGES).flatMap((pages) => pages.map(({ path }) => path)),
    `/fleet/${vastId}`,
    ...VIEWS,
  ];
  const data: Record<string, { queries: number; p95_ms: number }> = {};
  for (const path of paths) {
    const queries = await queriesOf(page, path);
    data[path] = { queries: queries.length, ...(await timeData(product, queries)) };
    console.error(path, data[path]);
  }
  console.log(
    `Each page's data, all its queries at once, over ${READS} reads (target: ${DATA_TARGET_MS} ms at p95)`,
  );
  console.table(data);

  const screen = {
    "a drain, in the fleet's table": await timeScreen(page, "/fleet", "Draining", (on) =>
      call(product, "POST", `/api/instances/${vastId}/${on ? "drain" : "undrain"}`),
    ),
    "a cap, on the overview": await timeScreen(page, "/", "cap $777.00", (on) =>
      call(product, "PATCH", "/api/settings", { max_dollars_per_hour: on ? 777 : 500 }),
    ),
  };
  console.log(`From a change to the screen, in ms at p95 of ${CHANGES} (target: ${SCREEN_TARGET_MS} ms)`);
  console.table(screen);
  return (
    Object.values(data).every((row) => row.p95_ms <= DATA_TARGET_MS) &&
    Object.values(screen).every((ms) => ms <= SCREEN_TARGET_MS)
  );
}

const served = await serveWorld({
  hosts: 2 * INSTANCES,
  startupMinutes: 0.01,
  speaksWorkerProtocol: false,
  creditDollars: 100_000,
});
const product = new Product({ env: { ...served.env, ...served.modelEnv } });
const browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu"] });
try {
  console.error("Writing a year of history…");
  await seedFleet(product, served.world, INSTANCES);
  await product.start();
  await call(product, "POST", "/api/offers/search");
  const page = await browser.newPage({ baseURL: product.url, viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(120_000);
  await page.request.post("/api/sign-in", { data: { token: product.token } });

  const met = await measure(product, page, served.world.rentals[0]?.id);
  console.log(met ? "Both targets are met." : "A target is missed.");
  process.exitCode = met ? 0 : 1;
} finally {
  await browser.close();
  await product.remove();
  await served.close();
}
