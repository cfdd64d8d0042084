// How a tick's work grows with the number of pools, over one fleet of 200 machines that fills its cap. The real jobs on
// the embedded database, on disk, against the simulated world in virtual time. The pools share one `DEMAND_URL`.
import { mkdtempSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { keepHeapSmall } from "@/cli/heap";
import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { inPool } from "@/server/db/core";
import { openDatabase } from "@/server/db/open";
import { newLabel } from "@/server/instances/identity";
import { planFact } from "@/server/pools/stored-plan";
import { readPools } from "@/server/settings/pools";
import { changeSettings } from "@/server/settings/update";
import { ORIGINS } from "@/sim/virtual/network";
import { resetDatabase } from "@/test/database";
import { createHarness, type Harness } from "@/test/harness";

const MACHINES = 200;
const POOLS = [1, 5, 50];
const MEASURED_TICKS = 9;
const TARGET_MS = 1_000;

/** Jobs that wait for each machine. Short queues meet the wait target, and under long ones every pool wants more. */
const LOADS = { "enough machines": 10, "every pool short": 1_000 };

keepHeapSmall();
const dataDir = mkdtempSync(join(tmpdir(), "fleetwarden-pools-"));
const database = await openDatabase({ dataDir }, pino({ level: "silent" }));

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1_000;
}

function median(values: number[]): number {
  return Math.round(values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? 0);
}

/** A fleet that is already at work, split evenly. Renting it through the gate would measure only vast.ai's pacing. */
async function busyFleet(count: number, jobsEach: number): Promise<Harness> {
  await resetDatabase(database.db);
  const settings = { max_instances: MACHINES, max_dollars_per_hour: MACHINES, tick_seconds: 20 };
  const world = { hosts: MACHINES + 100, startupMinutes: 1, creditDollars: 1e9 };
  const h = await createHarness({ db: database.db, settings, world });
  const names = Array.from({ length: count }, (_, index) => (index === 0 ? DEFAULT_POOL : `pool-${index}`));
  const changes = names
    .slice(1)
    .map((pool) => ({ pool, action: "put" as const, set: { queue_names: [pool] } }));
  await changeSettings(h.ctx, changes, "operator");
  const rentals = names.flatMap((pool) =>
    Array.from({ length: MACHINES / count }, () => h.world.addForeignInstance(newLabel(inPool(h.ctx, pool)))),
  );

  const running = MACHINES / count;
  const workers = rentals.map(({ id }) => ({ id: String(id), running: 1, completed_last_15m: 15 }));
  let readings = 0;
  h.network.mount(ORIGINS.demand, async () => {
    // A reply that never changed would be taken for a frozen one.
    const pending = running * jobsEach + (readings++ % 2);
    const queue = names.map((type) => ({ type, pending, running }));
    return Response.json({ pending: pending * count, running: MACHINES, queue, workers });
  });
  h.clock.advance(10 * MINUTE_MS);
  // Only a few pools search for offers in one tick, so it takes a while for all of them to want a machine.
  for (let warming = 0; warming < 3 + count / 3; warming++) await h.tick();
  return h;
}

async function measure(count: number, load: keyof typeof LOADS): Promise<Record<string, number | string>> {
  const h = await busyFleet(count, LOADS[load]);
  const ticks = [];
  for (let tick = 0; tick < MEASURED_TICKS; tick++) {
    h.clock.advance(20 * SECOND_MS);
    const before = { cpuMs: cpuMs(), wallMs: performance.now(), queries: h.process.life.queries };
    await h.process.tick();
    ticks.push({
      cpuMs: cpuMs() - before.cpuMs,
      wallMs: performance.now() - before.wallMs,
      queries: h.process.life.queries - before.queries,
    });
  }
  const pools = await readPools(h.ctx);
  const planOf = await planFact.readAll(h.ctx, pools);
  return {
    pools: count,
    load,
    running: await h.db.instance.count({ where: { state: "running" } }),
    "pools held back": pools.filter(({ name }) => planOf(name)?.constraint?.kind === "pool_share").length,
    "CPU ms": median(ticks.map((tick) => tick.cpuMs)),
    "elapsed ms": median(ticks.map((tick) => tick.wallMs)),
    queries: median(ticks.map((tick) => tick.queries)),
  };
}

const rows = [];
for (const load of Object.keys(LOADS) as (keyof typeof LOADS)[])
  for (const count of POOLS) rows.push(await measure(count, load));
console.log(
  `The median of ${MEASURED_TICKS} ticks over ${MACHINES} simulated machines, with the simulation's own work`,
);
console.table(rows);
console.log(
  `The load average was ${loadavg()[0]?.toFixed(1)}. Elapsed time means little when it is above the cores.`,
);
const isMet = rows.every((row) => Number(row["CPU ms"]) < TARGET_MS);
console.log(isMet ? "Every tick took under 1 s of CPU." : "Missed: a tick took over 1 s of CPU.");
await database.close();
rmSync(dataDir, { recursive: true });
process.exitCode = isMet ? 0 : 1;
