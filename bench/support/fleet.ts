import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { systemClock } from "@/server/core/clock";
import { ensureInstallation } from "@/server/db/installation";
import { openDatabase } from "@/server/db/open";
import type { Settings } from "@/server/settings/schema";
import type { World } from "@/sim/world/world";
import type { Product } from "@/test/product";
import { writeYear } from "./year";

/** Gives a product that has not yet started a busy fleet and a year of history. It only observes, so the size holds. */
export async function seedFleet(product: Product, world: World, size: number): Promise<void> {
  const dataDir = join(product.dataDir, "live");
  mkdirSync(dataDir, { recursive: true });
  const database = await openDatabase({ dataDir }, pino({ level: "silent" }));
  const { tag } = await ensureInstallation(database.db, systemClock);
  const rentals = Array.from({ length: size }, (_, index) => world.addForeignInstance(`fw-${tag}-${index}`));
  world.addJobs(50 * size);
  await writeYear(database.db, rentals, systemClock.now());
  const settings = {
    autonomy: "observe",
    worker_image: "acme/prover:1",
    max_instances: size,
    max_dollars_per_hour: 2.5 * size,
  } satisfies Partial<Settings>;
  await database.db.setting.createMany({
    data: Object.entries(settings).map(([key, value]) => ({ key, value })),
  });
  await database.close();
}
