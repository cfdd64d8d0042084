// How a tick's work grows with the fleet, whether memory stays flat, and where vast.ai's rate limits set the
// ceiling. The real jobs on the embedded database, on disk, against the simulated world in virtual time.
// `npm run bench -- scale [ticks|month]` runs one half.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { pino } from "pino";
import { keepHeapSmall } from "@/cli/heap";
import { HOUR_MS, SECOND_MS } from "@/server/core/clock";
import { maintain } from "@/server/db/maintain";
import { openDatabase } from "@/server/db/open";
import { newLabel } from "@/server/instances/identity";
import { prune } from "@/server/jobs/prune";
import { INSTANCES_PER_PAGE } from "@/server/providers/vast/instances";
import { GAP_MARGIN_MS, MIN_GAP_MS } from "@/server/providers/vast/pace";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";
import { ORIGINS } from "@/sim/virtual/network";
import { resetDatabase } from "@/test/database";
import { createHarness, type Harness } from "@/test/harness";

const SIZES = [20, 200, 2_000];
const MEASURED_TICKS = 9;
const MONTH = { days: 30, tickSeconds: 1_800, instances: 20 };
const TARGETS = { tickMsAt200: 1_000, residentMb: 600, heapGrowthMb: 10 };

keepHeapSmall();
const dataDir = mkdtempSync(join(tmpdir(), "fleetwarden-scale-"));
const database = await openDatabase({ dataDir }, pino({ level: "silent" }));
setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc") as () => void;

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1_000;
}

function memoryMb(): { heap: number; resident: number } {
  collectGarbage();
  const { heapUsed, rss } = process.memoryUsage();
  return { heap: Math.round(heapUsed / 1e6), resident: Math.round(rss / 1e6) };
}

function median(values: number[]): number {
  return Math.round(values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? 0);
}

/** A fleet that is already at work. Renting it through the gate would measure only vast.ai's pacing. */
async function busyFleet(size: number): Promise<Harness> {
  await resetDatabase(database.db);
  const settings = { min_instances: size, max_instances: size, max_dollars_per_hour: size, tick_seconds: 20 };
  const world = { hosts: size + 50, startupMinutes: 1, creditDollars: 1e9 };
  const h = await createHarness({ db: database.db, settings, world });
  for (let added = 0; added < size; added++) h.world.addForeignInstance(newLabel(h.ctx));
  h.clock.advance(10 * 60 * SECOND_MS);
  h.world.addJobs(size * 60);
  for (let warming = 0; warming < 3; warming++) await h.tick();
  return h;
}

async function measureTicks(size: number): Promise<Record<string, number>> {
  const h = await busyFleet(size);
  let worldMs = 0;
  for (const [origin, handler] of [
    [ORIGINS.vast, h.world.handleVast],
    [ORIGINS.demand, h.world.handleDemand],
  ] as const) {
    h.network.mount(origin, async (request) => {
      const beganMs = cpuMs();
      return handler(request).finally(() => {
        worldMs += cpuMs() - beganMs;
      });
    });
  }

  const ticks = [];
  for (let tick = 0; tick < MEASURED_TICKS; tick++) {
    h.clock.advance(20 * SECOND_MS);
    h.world.addJobs(Math.ceil(size / 3));
    const before = {
      cpuMs: cpuMs() - worldMs,
      queries: h.process.life.queries,
      atMs: h.clock.now().getTime(),
    };
    await h.process.tick();
    const queries = h.process.life.queries - before.queries;
    ticks.push({
      cpuMs: cpuMs() - worldMs - before.cpuMs,
      queries,
      pacedMs: h.clock.now().getTime() - before.atMs,
    });
  }
  const ownMs = median(ticks.map((tick) => tick.cpuMs));
  return {
    "running instances": await h.db.instance.count({ where: { state: "running" } }),
    "CPU ms a tick": ownMs,
    "per instance": Number((ownMs / size).toFixed(2)),
    queries: median(ticks.map((tick) => tick.queries)),
    "seconds waiting for vast.ai's pacing": median(ticks.map((tick) => tick.pacedMs)) / SECOND_MS,
    "resident MB": memoryMb().resident,
  };
}

/** A working day's load and a quiet night, so that machines come and go, with the runner's housekeeping. */
async function measureMonth(): Promise<Record<string, number>[]> {
  await resetDatabase(database.db);
  const settings = {
    max_instances: MONTH.instances,
    max_dollars_per_hour: 50,
    tick_seconds: MONTH.tickSeconds,
  };
  const h = await createHarness({
    db: database.db,
    settings,
    world: { creditDollars: 1e9, stepSeconds: 60 },
  });
  const rows = [];
  for (let day = 1; day <= MONTH.days; day++) {
    for (let tick = 0; tick < (24 * 3_600) / MONTH.tickSeconds; tick++) {
      if (h.clock.now().getUTCHours() >= 12)
        h.world.addJobs((MONTH.instances * 55 * MONTH.tickSeconds) / 3_600);
      await h.tick(MONTH.tickSeconds);
      if (tick % 12 === 0) await maintain(database, { analyze: tick === 0 });
    }
    await prune(h.ctx);
    h.network.calls.length = 0;
    if (day !== 2 && day % 5 !== 0) continue;
    const { heap, resident } = memoryMb();
    rows.push({ day, rentals: await h.db.instance.count(), "heap MB": heap, "resident MB": resident });
  }
  return rows;
}

function describeCeilings(): string {
  const perHour = (gapMs: number): number => Math.floor(HOUR_MS / (gapMs + GAP_MARGIN_MS));
  const { tick_seconds } = DEFAULT_SETTINGS;
  const listable = Math.floor((perHour(MIN_GAP_MS.list) * tick_seconds) / 3_600) * INSTANCES_PER_PAGE;
  return `vast.ai's limits: listing fills a ${tick_seconds} s tick at ${listable} instances; an hour holds ${perHour(MIN_GAP_MS.create)} rentals and ${perHour(MIN_GAP_MS.destroy)} destroys.`;
}

const [part] = process.argv.slice(2);
const misses: string[] = [];
if (part !== "ticks") {
  const rows = await measureMonth();
  console.log(
    `A simulated month of up to ${MONTH.instances} instances, with a tick every ${MONTH.tickSeconds / 60} minutes`,
  );
  console.table(rows);
  if (rows.some((row) => (row["resident MB"] ?? 0) > TARGETS.residentMb))
    misses.push(`over ${TARGETS.residentMb} MB`);
  if ((rows.at(-1)?.["heap MB"] ?? 0) - (rows[1]?.["heap MB"] ?? 0) > TARGETS.heapGrowthMb)
    misses.push("the heap grows");
}
if (part !== "month") {
  const rows = [];
  for (const size of SIZES) rows.push(await measureTicks(size));
  console.log(
    `The median of ${MEASURED_TICKS} ticks of a simulated busy fleet, without the simulation's own work`,
  );
  console.table(rows);
  console.log(describeCeilings());
  const [, middle, largest] = rows;
  if ((middle?.["CPU ms a tick"] ?? 0) > TARGETS.tickMsAt200) misses.push("a tick at 200 takes over 1 s");
  // Timings this short vary by a fifth from run to run.
  if ((largest?.["per instance"] ?? 0) > 1.2 * (middle?.["per instance"] ?? 0))
    misses.push("a tick grows faster than the fleet");
}
console.log(misses.length > 0 ? `Missed: ${misses.join("; ")}` : "Every target was met.");
await database.close();
rmSync(dataDir, { recursive: true });
process.exitCode = misses.length > 0 ? 1 : 0;
