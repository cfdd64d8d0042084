// npm run bench -- restart: how soon the built product serves again, and how much memory it holds, on the embedded
// database with a busy simulated fleet of each size. Memory is read from /proc, so it needs Linux.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Product } from "@/test/product";
import { serveWorld } from "@/test/served-world";
import { seedFleet } from "./support/fleet";

const SIZES = [20, 200, 2_000];
const TARGETS = { seconds: 5, residentMb: 600 };

/** Long enough for several ticks, and for one whole listing of the largest fleet. */
const workSeconds = (size: number): number => Math.max(30, size / 15);

function memoryMb({ pid }: Product, field: "VmRSS" | "VmHWM"): number {
  const kibibytes = new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
  return Math.round((Number(kibibytes) * 1_024) / 1e6);
}

function memoryOf(product: Product): Record<string, number> {
  return { "resident MB": memoryMb(product, "VmRSS"), "peak MB": memoryMb(product, "VmHWM") };
}

/** From starting the process until it has served both the whole fleet and a page. */
async function secondsToServe(product: Product, size: number): Promise<number> {
  const beganMs = performance.now();
  await product.start();
  const { instances } = (await (await product.api("GET", "/api/fleet")).json()) as { instances: unknown[] };
  const page = await product.api("GET", "/");
  await page.text();
  if ((size > 0 && instances.length !== size) || !page.ok)
    throw new Error(`It served ${instances.length} instances.`);
  return Math.round((performance.now() - beganMs) / 100) / 10;
}

async function measure(size: number): Promise<Record<string, number>> {
  const served = await serveWorld({
    hosts: size,
    startupMinutes: 0.01,
    speaksWorkerProtocol: false,
    creditDollars: 1e9,
  });
  const product = new Product({ env: { ...served.env, ...served.modelEnv } });
  try {
    await seedFleet(product, served.world, size);
    await product.start();
    await product.stop();
    const afterStop = await secondsToServe(product, size);
    await sleep(workSeconds(size) * 1_000);
    const memory = memoryOf(product);
    await product.stop("SIGKILL");
    const afterKill = await secondsToServe(product, size);
    return {
      instances: size,
      "seconds after a stop": afterStop,
      "seconds after kill -9": afterKill,
      ...memory,
    };
  } finally {
    await product.remove();
    await served.close();
  }
}

/** The sandbox, from an empty data directory. */
async function measureFirstStart(): Promise<Record<string, number>> {
  const product = new Product();
  try {
    const seconds = await secondsToServe(product, 0);
    await sleep(workSeconds(0) * 1_000);
    return { "seconds to a first start": seconds, ...memoryOf(product) };
  } finally {
    await product.remove();
  }
}

const firstStart = await measureFirstStart();
console.table([firstStart]);
const rows = [];
for (const size of process.argv.length > 2 ? process.argv.slice(2).map(Number) : SIZES)
  rows.push(await measure(size));
console.table(rows);
const isMet = [firstStart, ...rows].every((row) =>
  Object.entries(row).every(
    ([name, value]) =>
      !(name.startsWith("seconds") && value > TARGETS.seconds) &&
      !(name.endsWith("MB") && value > TARGETS.residentMb),
  ),
);
console.log(
  `Targets: ${TARGETS.seconds} s and ${TARGETS.residentMb} MB at the peak. ${isMet ? "Met" : "MISSED"}.`,
);
process.exitCode = isMet ? 0 : 1;
