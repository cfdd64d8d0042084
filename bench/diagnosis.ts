// 50 simulated machines, ten of them with SSH that hangs, are diagnosed at once by the built product, through
// its real clients and at vast.ai's real rate limits. Meanwhile reconcile should keep its pace.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createSshHosts } from "@/sim/hosts/ssh-server";
import { Product } from "@/test/product";
import { serveWorld } from "@/test/served-world";

const MACHINES = 50;
const HANGING = 10;
const TICK_SECONDS = 5;
const TARGET_SECONDS = 30;

const hosts = Array.from({ length: MACHINES }, (_, index) => ({
  ssh: index % (MACHINES / HANGING) === 0 ? ("hangs" as const) : ("ok" as const),
}));
const ports = new Map<number, number>();
const served = await serveWorld(
  { hosts, startupMinutes: 0.05, jobsPerHour: 600, speaksWorkerProtocol: false },
  ({ id }) => ports.get(id) ?? null,
);
const { world } = served;
const ssh = createSshHosts((vastId) => world.conditionOf(vastId));
const ids = hosts.map(() => world.addForeignInstance(null).id);
for (const id of ids) ports.set(id, (await ssh.open(id)).port);
world.addJobs(10_000);

// Each tick begins by reading demand.
const tickTimesMs: number[] = [];
const { handleDemand } = world;
Object.assign(world, {
  handleDemand() {
    tickTimesMs.push(performance.now());
    return handleDemand();
  },
});

const product = new Product({ env: served.env });
try {
  await product.start();
  await call("PATCH", "/api/settings", {
    autonomy: "observe",
    max_instances: MACHINES,
    tick_seconds: TICK_SECONDS,
  });
  await adoptAll();
  await measure();
} finally {
  await product.remove();
  await Promise.all([ssh.stop(), served.close()]);
}

async function call<T>(method: string, path: string, body?: unknown): Promise<T> {
  const response = await product.api(method, path, body);
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
  return response.json();
}

async function adoptAll(): Promise<void> {
  console.error(`Adopting ${MACHINES} machines, which takes a minute at vast.ai's pace…`);
  while ((await call<{ instances: unknown[] }>("GET", "/api/fleet")).instances.length < MACHINES)
    await sleep(500);
  await Promise.all(ids.map((id) => call("POST", `/api/instances/${id}/adopt`)));
}

async function measure(): Promise<void> {
  const quietFromMs = performance.now();
  await sleep(5 * TICK_SECONDS * 1_000);
  const [fromMs, cpuBefore] = [performance.now(), cpuSeconds()];
  const found = await Promise.all(
    ids.map(async (id) => {
      const reply = await call<{ finding: string; reachable: boolean }>(
        "POST",
        `/api/instances/${id}/diagnose`,
      );
      return { ...reply, seconds: (performance.now() - fromMs) / 1_000 };
    }),
  );
  const [untilMs, cpu] = [performance.now(), cpuSeconds() - cpuBefore];
  await sleep(2 * TICK_SECONDS * 1_000);

  for (const reachable of [true, false]) {
    const group = found.filter((each) => each.reachable === reachable);
    const findings = [...new Set(group.map(({ finding }) => finding))].join(", ");
    const seconds = Math.max(...group.map((each) => each.seconds)).toFixed(1);
    console.log(
      `${group.length} ${reachable ? "reachable" : "hanging"} machines: ${findings}, within ${seconds} s`,
    );
  }
  const [before, during] = [longestGapSeconds(quietFromMs, fromMs), longestGapSeconds(fromMs, untilMs)];
  console.log(`Longest time between ticks: ${before.toFixed(1)} s before, ${during.toFixed(1)} s meanwhile`);
  console.log(`The product's CPU time meanwhile: ${cpu.toFixed(1)} s (simulated hosts)`);

  const reached = found.filter((each) => each.reachable).length === MACHINES - HANGING;
  const met = reached && untilMs - fromMs <= TARGET_SECONDS * 1_000 && during <= 1.5 * TICK_SECONDS;
  console.log(`Target (within ${TARGET_SECONDS} s, no tick half a period late): ${met ? "met" : "MISSED"}`);
  process.exitCode = met ? 0 : 1;
}

/** The longest gap between ticks that overlaps the period. A gap that has not ended counts up to now. */
function longestGapSeconds(fromMs: number, untilMs: number): number {
  const gaps = tickTimesMs.map((startMs, index) => ({
    startMs,
    endMs: tickTimesMs[index + 1] ?? performance.now(),
  }));
  const overlapping = gaps.filter(({ startMs, endMs }) => startMs < untilMs && endMs > fromMs);
  return Math.max(...overlapping.map(({ startMs, endMs }) => endMs - startMs)) / 1_000;
}

/** NaN where there is no /proc. */
function cpuSeconds(): number {
  if (process.platform !== "linux") return Number.NaN;
  const fields = readFileSync(`/proc/${product.pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
  return (Number(fields[11]) + Number(fields[12])) / 100;
}
