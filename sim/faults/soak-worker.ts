import { optimiseWasmSparingly } from "@/server/db/wasm";
import { openEpisodeDatabase } from "./database";
import { type Outcome, runEpisode } from "./episode";
import { drawScenario } from "./scenario";

/** What the soak asks of one of its processes, which answers with a `Result`. */
export interface Order {
  seed: number;
  hours: number;
}

export interface Result extends Outcome {
  cpuSeconds: number;
}

optimiseWasmSparingly();
const opening = openEpisodeDatabase();

process.on("message", async ({ seed, hours }: Order) => {
  const before = process.cpuUsage();
  const outcome = await runEpisode(await opening, seed, drawScenario(seed, hours));
  const { user, system } = process.cpuUsage(before);
  process.send?.({ ...outcome, cpuSeconds: (user + system) / 1e6 } satisfies Result);
});
process.on("disconnect", () => process.exit());
