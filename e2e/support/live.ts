import type { Settings } from "@/server/settings/schema";
import type { WorldOptions } from "@/sim/world/options";
import type { World } from "@/sim/world/world";
import { listenAndRecord } from "@/test/recorder";
import { serveWorld } from "@/test/served-world";
import { expect, Product, test } from "./fixtures";

/** Hosts that start in three seconds, and take twelve over a job. */
const WORLD = {
  startupMinutes: 0.05,
  jobsPerHour: 300,
  listLagSeconds: 0,
  stepSeconds: 1,
  logPushSeconds: 2,
};

/** The default deadlines are kept, so that none falls within a test. */
const SETTINGS: Partial<Settings> = {
  autonomy: "approve",
  worker_image: "acme/prover:1",
  tick_seconds: 1,
  debounce_seconds: 1,
  max_instances: 2,
};

export interface Live {
  world: World;
  product: Product;
  /** Stands in for Slack's webhook. */
  slack: Awaited<ReturnType<typeof listenAndRecord>>;
  /** Changes settings as the operator. */
  set(patch: Partial<Settings>): Promise<void>;
  /** The JSON reply of a REST route. */
  get(path: string): Promise<unknown>;
}

interface LiveOptions {
  agent: boolean;
  world?: Partial<WorldOptions>;
  /** Replaces the default `SETTINGS`, which describe an installation that is already set up. */
  settings?: Partial<Settings>;
  /** Runs once, before the file's first test. */
  prepare?: (live: Live) => Promise<void>;
}

/** A `test` whose product is in live mode, against a simulated vast.ai and queue that the tests control. */
export function liveTest({ agent, world, settings = SETTINGS, prepare }: LiveOptions) {
  return test.extend<object, { live: Live }>({
    live: [
      // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
      async ({}, use) => {
        const served = await serveWorld({ ...WORLD, ...world });
        const slack = await listenAndRecord();
        const env = { ...served.env, ...(agent && served.modelEnv), FLEETWARDEN_SLACK_URL: slack.url };
        const product = new Product({ env });
        const live: Live = {
          world: served.world,
          product,
          slack,
          set: async (patch) => expect((await product.api("PATCH", "/api/settings", patch)).status).toBe(200),
          get: async (path) => (await product.api("GET", path)).json(),
        };
        try {
          await product.start();
          await live.set(settings);
          await prepare?.(live);
          await use(live);
        } finally {
          await product.remove();
          await served.close();
          slack.close();
        }
      },
      { scope: "worker", timeout: 360_000 },
    ],
    product: ({ live }, use) => use(live.product),
  });
}
