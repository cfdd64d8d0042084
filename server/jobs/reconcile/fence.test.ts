import { expect, it } from "vitest";
import { revokeLease } from "@/server/db/lease";
import { Prisma } from "@/server/db/types";
import { readyFleet } from "@/test/fleet";
import { reconcile } from "../reconcile";

/** Every table but vast.ai's pacing, which any process may write. */
async function contents(db) {
  const tables = Object.values(Prisma.ModelName).filter((name) => name !== "Pace" && name !== "Lease");
  const columns = tables.map((name) => `(SELECT json_agg(t)::text FROM "${name}" t) AS "${name}"`);
  return db.$queryRawUnsafe(`SELECT ${columns.join(", ")}`);
}

it("lets a tick write nothing once its lease is lost, wherever in the tick that happens", async () => {
  const { h } = await readyFleet(1, { config: { alerts: { heartbeatUrl: "http://127.0.0.1:9" } } });
  await h.set({ autonomy: "approve", worker_image: "acme/prover:2" });
  h.world.addJobs(900);

  // The lease is taken away before the tick's first transaction or outside write, then its second, and so on.
  let lostAt = 0;
  for (let finished = false; !finished; ) {
    h.clock.advance(301_000);
    let [writes, before] = [-1, null];
    lostAt++;
    const db = new Proxy(h.ctx.db, {
      get: (real, name) =>
        name === "$transaction" || name === "$executeRaw"
          ? async (...args) => {
              if (++writes === lostAt - 1) {
                await revokeLease(h.ctx, "reconcile");
                before = await contents(h.ctx.db);
              }
              return real[name](...args);
            }
          : real[name],
    });
    finished = await reconcile({ ...h.ctx, db });
    expect(finished).toBe(before === null);
    if (before) expect(await contents(h.db)).toEqual(before);
  }
  expect(lostAt).toBeGreaterThan(8);
});
