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

/** From starting the process until it has served both the whole fleet and a page. */
async function secondsToServe(product: Product, size: number): Promise<number> {
  const beganMs = performance.now();
  await product.start();
  const { instances } = (await (await product.api("GET", "/api/fleet")).json()) as { instances: unknown[] };
  const page = await product.api("GET", "/");
  await page.text();
  if (instances.length !== size || !page.ok) throw new Error(`It served ${instances.length} instances.`);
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
    const memory = { "resident MB": memoryMb(product, "VmRSS"), "peak MB": memoryMb(product, "VmHWM") };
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

const rows = [];
for (const size of process.argv.length > 2 ? process.argv.slice(2).map(Number) : SIZES)
  rows.push(await measure(size));
console.table(rows);
const isMet = rows.every((row) =>
  Object.entries(row).every(
    ([name, value]) =>
      !(name.startsWith("seconds") && value > TARGETS.seconds) &&
      !(name === "resident MB" && value > TARGETS.residentMb),
  ),
);
console.log(
  `Targets: ${TARGETS.seconds} s and ${TARGETS.residentMb} MB resident. ${isMet ? "Met" : "MISSED"}.`,
);
process.exitCode = isMet ? 0 : 1;
