import { instanceLimits, readCapacity } from "@/server/actions/capacity";
import { argsOf } from "@/server/actions/ledger";
import type { ActionRequest, DrainArgs, Refusal } from "@/server/actions/types";
import { agentIsScaling } from "@/server/agent/health";
import type { Instance } from "@/server/db/types";
import { isCommonCauseStanding } from "@/server/health/brakes";
import { activeBans } from "@/server/market/bans";
import { dealsOn } from "@/server/market/bids";
import { pastRentals } from "@/server/market/history";
import type { SearchSettings } from "@/server/market/offers";
import { cachedOffers, findOffers } from "@/server/market/offers";
import type { CapSettings } from "@/server/money/budget";
import { type Books, drainDollars, growingCap, keepingCap, mayStay } from "@/server/money/budget";
import { fleetDollarsPerHour, readSpend } from "@/server/money/costs";
import { sum } from "@/server/planner/arithmetic";
import { billedDollarsPerHour, isStaying } from "@/server/planner/caps";
import { plan } from "@/server/planner/plan";
import type { Decision, Machine, Plan, Policy, Snapshot } from "@/server/planner/types";
import { plannerMemoryFact } from "@/server/pools/planner-memory";
import { toDemand, waitingJobs } from "@/server/pools/queue-watch";
import { type Rollout, toReplace } from "@/server/pools/rollout";
import type { MachineSettings, PolicySettings } from "@/server/pools/snapshot";
import { toMachine, toPolicy } from "@/server/pools/snapshot";
import { isSpared } from "@/server/pools/spared";
import { planFact } from "@/server/pools/stored-plan";
import type { Settings } from "@/server/settings/schema";
import { workloadNamed } from "@/server/workloads/all";
import { isReleasing } from "./follow-up";
import { reservedFor } from "./roll-out";
import type { Tick } from "./tick";

type Uses = CapSettings &
  MachineSettings &
  PolicySettings &
  SearchSettings &
  Pick<Settings, "workload" | "worker_image" | "paused" | "scaling" | "agent_interval_seconds">;

/** The plan, and what came of it. */
export interface Scaling extends Plan {
  books: Books;
  /** The gate's answer to the first decision that it refused. */
  refusal: Refusal | null;
  /** It has asked for a rental, and the gate has not refused. */
  growing: boolean;
}

/** Shows the planner the fleet, and takes its decisions to the gate. */
export async function scale(tick: Tick<Uses>, rollout: Rollout): Promise<Scaling> {
  const { ctx, settings } = tick;
  const books = { settings, now: tick.now, instances: await tick.instances(), spend: await readSpend(ctx) };
  const result = plan(await snapshot(tick, books, rollout));
  await plannerMemoryFact.write(ctx, result.memory);

  const advisory = await agentIsScaling(ctx, settings);
  let refusal: Refusal | null = null;
  let growing = false;
  for (const decision of tick.reading ? result.decisions : []) {
    if (advisory && !isHousekeeping(decision)) continue;
    const answer = await tick.ask(toRequest(decision), decision.reason);
    if (answer?.outcome === "refused") refusal ??= answer;
    else growing ||= decision.kind === "rent";
  }
  if (result.wantsOffers && settings.worker_image !== null && !settings.paused) await findOffers(ctx);

  const { decisions, wantedMachines, summary, warnings, estimates } = result;
  const stored = { decisions, wantedMachines, summary, warnings, estimates, advisory };
  await planFact.write(ctx, { ...stored, atMs: books.now.getTime(), refusal: refusal?.message ?? null });
  return { ...result, books, refusal, growing };
}

/** Whether the planner carries out this decision even when the agent is in charge of scaling. */
function isHousekeeping(decision: Decision): boolean {
  return "cause" in decision && (decision.cause === "cap" || decision.cause === "expired");
}

function toRequest(decision: Decision): ActionRequest {
  if (decision.kind === "rent")
    return { kind: "rent", count: decision.count, ...(decision.urgent && { urgent: true }) };
  return {
    kind: decision.kind,
    instanceId: decision.machineId,
    ...("cause" in decision && { cause: decision.cause }),
  };
}

async function snapshot(tick: Tick<Uses>, books: Books, rollout: Rollout): Promise<Snapshot> {
  const { ctx, reading, picture } = tick;
  const fleet = await machines(tick, books.instances, rollout);
  return {
    nowMs: books.now.getTime(),
    policy: await policy(tick, books, fleet),
    demand: reading && toDemand(reading, picture.queueWatch, workloadNamed(tick.settings.workload).words),
    machines: fleet,
    offers: await dealsOn(ctx, tick.settings, (await cachedOffers(ctx, tick.settings)).offers),
    history: await pastRentals(ctx, tick.settings),
    memory: await plannerMemoryFact.read(ctx),
  };
}

async function policy(
  { ctx, settings, reading, picture: { brakes, drains } }: Tick<Uses>,
  books: Books,
  fleet: readonly Machine[],
): Promise<Policy> {
  // The planner budgets only for the machines that stay, so set aside what the draining ones will still cost.
  const owed = drainDollars(
    books,
    books.instances.filter(({ id }) => isReleasing(drains.get(id))),
  );
  const staying = sum(fleet.filter(isStaying), billedDollarsPerHour);
  const fitted = Math.min(fleetDollarsPerHour(books.instances), keepingCap(books, owed).dollarsPerHour);
  // Between the caps for growing and for shrinking, the fleet stays as it is.
  const asItIs = mayStay(books, staying, owed) ? Math.max(staying, fitted) : fitted;
  return {
    ...toPolicy(settings),
    ...instanceLimits(settings, await readCapacity(ctx), reading !== null && waitingJobs(reading) > 0),
    maxDollarsPerHour: Math.max(growingCap(books, owed).dollarsPerHour, asItIs),
    maxStarting: isCommonCauseStanding(brakes) || brakes.failedStarts ? 1 : null,
  };
}

async function machines(
  tick: Tick<Uses>,
  instances: readonly Instance[],
  rollout: Rollout,
): Promise<Machine[]> {
  const { ctx, settings, now, picture } = tick;
  const { standby, canary } = reservedFor(rollout, instances, tick);
  const superseded = rollout.isProven ? toReplace(rollout, instances) : [];
  const bans = instances.some(({ state }) => state === "stopped") ? await activeBans(ctx) : [];
  const banned = new Set<number | null>(bans.map(({ hostId }) => hostId));

  return instances.map((instance) => {
    const machine = toMachine(instance, settings, now);
    const drain = picture.drains.get(instance.id);
    const { next, surplus }: Partial<DrainArgs> = drain ? argsOf<DrainArgs>(drain) : {};
    // A cordoned machine with no release to follow still bills, so the planner must be able to release it for a cap.
    const parked = machine.phase === "draining" && next === undefined;
    const finding = picture.findings.get(instance.id);
    const failed = finding?.finding === "failed" && (finding.startedAt ?? now) >= instance.bootedAt;
    const serving = machine.phase === "ready" || machine.phase === "starting";
    return {
      ...machine,
      phase: standby.includes(instance) || parked || (failed && serving) ? "unfit" : machine.phase,
      held: machine.held || (next !== undefined && !surplus) || instance.id === canary?.id,
      spared: isSpared(instance, picture.queueWatch, settings, now),
      startRefused:
        instance.state === "stopped" && (banned.has(instance.hostId) || superseded.includes(instance)),
    };
  });
}
