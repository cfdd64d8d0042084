import type { Settings } from "@/server/settings/schema";
import { type ServedWorld, serveWorld } from "@/test/served-world";
import { test as base, expect, Product } from "./fixtures";

const STARTUP_MINUTES = 0.05;

/** A short tick, for hosts that start in three seconds. No deadline falls within a test. */
const SETTINGS: Partial<Settings> = {
  autonomy: "approve",
  worker_image: "acme/prover:1",
  tick_seconds: 1,
  debounce_seconds: 1,
  max_instances: 2,
};

export interface Live extends ServedWorld {
  product: Product;
  /** Changes settings as the operator. */
  set(patch: Partial<Settings>): Promise<void>;
}

/** The product in live mode, against a simulated vast.ai and queue that the test controls. */
export async function startLive({ agent }: { agent: boolean }): Promise<Live> {
  const served = await serveWorld({
    startupMinutes: STARTUP_MINUTES,
    jobsPerHour: 300,
    listLagSeconds: 0,
    stepSeconds: 1,
    logPushSeconds: 2,
  });
  const product = await new Product({ env: { ...served.env, ...(agent && served.modelEnv) } }).start();
  const live: Live = {
    ...served,
    product,
    async set(patch) {
      expect((await product.api("PATCH", "/api/settings", patch)).status).toBe(200);
    },
    async close() {
      await product.remove();
      await served.close();
    },
  };
  await live.set(SETTINGS);
  return live;
}

/** `test`, with `page` signed in to a product that the file has started. */
export function testAgainst(product: () => Product): typeof base {
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  return base.extend({ product: ({}, use) => use(product()) });
}
