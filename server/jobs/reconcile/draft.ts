import { type Capacity, capacityFact, instanceLimits, unlessExpired } from "@/server/actions/capacity";
import { argsOf } from "@/server/actions/ledger";
import type { DrainArgs } from "@/server/actions/types";
import type { Context } from "@/server/context";
import type { Instance } from "@/server/db/types";
import { isCommonCauseStanding } from "@/server/health/brakes";
import { activeBans } from "@/server/market/bans";
import { type Deal, dealsOn } from "@/server/market/bids";
import { pastRentals } from "@/server/market/history";
import { type FoundOffers, readMarket } from "@/server/market/offers";
import { type Books, drainDollars, stayingLimit } from "@/server/money/budget";
import type { Spending } from "@/server/money/costs";
import { sum } from "@/server/planner/arithmetic";
import { billedDollarsPerHour, isStaying } from "@/server/planner/caps";
import { plan } from "@/server/planner/plan";
import type { Machine, Plan, Snapshot } from "@/server/planner/types";
import { plannerMemoryFact } from "@/server/pools/planner-memory";
import { toDemand, waitingJobs } from "@/server/pools/queue-watch";
import { type Rollout, toReplace } from "@/server/pools/rollout";
import { toMachine, toPolicy } from "@/server/pools/snapshot";
import { isSpared } from "@/server/pools/spared";
import { workloadNamed } from "@/server/workloads/all";
import { isReleasing } from "./follow-up";
import { reservedFor } from "./roll-out";
import type { PoolTick, Tick } from "./tick";

/** A pool's plan under its own caps, before the fleet's are divided. */
export interface Draft {
  tick: PoolTick;
  rollout: Rollout;
  books: Books;
  /** What the pool's draining machines will still cost. */
  owedDollars: number;
  capacity: Capacity | null;
  search: FoundOffers;
  snapshot: Snapshot & { offers: readonly Deal[] };
  plan: Plan;
}

const BEING_DELETED: Partial<Plan> = {
  decisions: [],
  wantedMachines: 0,
  summary: "The pool is being deleted, so its machines are drained.",
  warnings: [],
  limit: null,
  wantsOffers: false,
};

/** Shows the planner each pool, and stores what it learns. */
export async function draftPlans(
  ctx: Context,
  pools: readonly Pick<Draft, "tick" | "rollout">[],
  spending: Spending,
): Promise<Draft[]> {
  const all = pools.map(({ tick }) => tick.picture.pool);
  const searchOf = await readMarket(ctx, all);
  const capacityOf = await capacityFact.readAll(ctx, all);
  const memoryOf = await plannerMemoryFact.readAll(ctx, all);
  const anyStopped = pools.some(({ tick }) =>
    tick.picture.instances.some(({ state }) => state === "stopped"),
  );
  const banned = new Set((anyStopped ? await activeBans(ctx) : []).map(({ hostId }) => hostId));

  const drafts: Draft[] = [];
  for (const { tick, rollout } of pools) {
    const { settings, reading, now } = tick;
    const { pool, brakes, drains, queueWatch } = tick.picture;
    const instances = await tick.instances();
    // A lone pool's books are the fleet's, which include what deleted pools have spent.
    const whose =
      pools.length > 1 ? { pool: pool.name, spend: spending.of(pool.name) } : { spend: spending.fleet };
    const books = { ...whose, settings, now, instances };
    const fleet = machines(tick, instances, rollout, banned);
    // The planner budgets only for the machines that stay, so set aside what the draining ones will still cost.
    const owedDollars = drainDollars(
      books,
      instances.filter(({ id }) => isReleasing(drains.get(id))),
    );
    const capacity = unlessExpired(capacityOf(pool.name), now);
    const search = searchOf(pool);
    const snapshot = {
      nowMs: now.getTime(),
      policy: {
        ...toPolicy(settings),
        ...instanceLimits(settings, capacity, reading !== null && waitingJobs(reading) > 0),
        maxDollarsPerHour: stayingLimit(
          books,
          sum(fleet.filter(isStaying), billedDollarsPerHour),
          owedDollars,
        ),
        maxStarting: isCommonCauseStanding(brakes) || brakes.failedStarts ? 1 : null,
      },
      demand: reading && toDemand(reading, queueWatch, workloadNamed(settings.workload).words),
      machines: fleet,
      offers: await dealsOn(ctx, settings, search.offers),
      history: await pastRentals(tick.ctx, settings),
      memory: memoryOf(pool.name),
    };
    const planned = { ...plan(snapshot), ...(pool.deleting && BEING_DELETED) };
    drafts.push({ tick, rollout, books, owedDollars, capacity, search, snapshot, plan: planned });
  }
  await plannerMemoryFact.writeAll(
    ctx,
    drafts.map(({ tick, plan }) => [tick.picture.pool.name, plan.memory]),
  );
  return drafts;
}

/** When the pool last searched for offers, or failed to. */
export function lastTriedMs({ search }: Draft): number {
  return Math.max(search.searchedAtMs ?? 0, search.pausedUntilMs ?? 0);
}

function machines(
  tick: Tick,
  instances: readonly Instance[],
  rollout: Rollout,
  banned: ReadonlySet<number | null>,
): Machine[] {
  const { now, picture } = tick;
  const { settings } = picture.pool;
  const { standby, canary, spare } = reservedFor(rollout, instances, tick);
  const superseded = rollout.isProven ? toReplace(rollout, instances) : [];

  return instances.map((instance) => {
    const machine = toMachine(instance, settings, now);
    const drain = picture.drains.get(instance.id);
    const { next, surplus, cause }: Partial<DrainArgs> = drain ? argsOf<DrainArgs>(drain) : {};
    // A cordoned machine with no release to follow still bills, so the planner must be able to release it for a cap.
    const parked = machine.phase === "draining" && next === undefined;
    const finding = picture.findings.get(instance.id);
    const failed = finding?.finding === "failed" && (finding.startedAt ?? now) >= instance.bootedAt;
    const serving = machine.phase === "ready" || machine.phase === "starting";
    // A drain that makes room for another pool is undone if that pool no longer needs the room.
    const mustGo = next !== undefined && !surplus && cause !== "priority";
    return {
      ...machine,
      phase: standby.includes(instance) || parked || (failed && serving) ? "unfit" : machine.phase,
      held: machine.held || mustGo || instance.id === canary?.id,
      spared: instance === spare || isSpared(instance, picture.queueWatch, settings, now),
      startRefused:
        instance.state === "stopped" && (banned.has(instance.hostId) || superseded.includes(instance)),
    };
  });
}
