// How long the built product takes from `workers_dead` to its first create call, against the simulated world.
import { setTimeout as sleep } from "node:timers/promises";
import { Product } from "@/test/product";
import { serveWorld } from "@/test/served-world";

const TRIALS = 5;
const ALLOWANCE_SECONDS = 2;

/** Work appears just after a reading of the queue, which is the worst moment: a whole tick passes before the next. */
async function trial(tickSeconds: number): Promise<number> {
  const served = await serveWorld();
  const product = await new Product({ env: served.env }).start();
  const observedAt = async (): Promise<unknown> =>
    ((await (await product.api("GET", "/api/demand")).json()) as { observed_at: unknown }).observed_at;
  try {
    await product.api("PATCH", "/api/settings", {
      autonomy: "auto",
      worker_image: "acme/prover:1",
      tick_seconds: tickSeconds,
    });
    await sleep(3_000);
    for (const last = await observedAt(); (await observedAt()) === last; ) await sleep(20);

    const fromMs = Date.now();
    served.world.addJobs(59);
    while (served.world.rentals.length === 0 && Date.now() - fromMs < 5 * tickSeconds * 1_000 + 30_000)
      await sleep(5);
    return (Date.now() - fromMs) / 1_000;
  } finally {
    await product.remove();
    await served.close();
  }
}

for (const tickSeconds of [2, 20]) {
  const seconds: number[] = [];
  for (let index = 0; index < (tickSeconds > 10 ? 2 : TRIALS); index++)
    seconds.push(await trial(tickSeconds));
  const worst = Math.max(...seconds);
  const target = tickSeconds + ALLOWANCE_SECONDS;
  console.log(
    `tick ${tickSeconds} s: worst of ${seconds.length} ${worst.toFixed(2)} s; target ${target} s, ${worst <= target ? "met" : "MISSED"}`,
  );
  if (worst > target) process.exitCode = 1;
}
