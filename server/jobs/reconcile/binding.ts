import { steeringLimit } from "@/server/actions/capacity";
import { brakeOn } from "@/server/actions/guards/common-cause";
import { judge } from "@/server/actions/guards/judge";
import { approvalOf } from "@/server/actions/proposals";
import { readSituation } from "@/server/actions/situation";
import type { Answer } from "@/server/actions/types";
import type { Constraint } from "@/server/constraints/types";
import {
  type Books,
  capBreach,
  growingCap,
  instanceCap,
  keepingCap,
  spendingCap,
} from "@/server/money/budget";
import { isOutOfCredit } from "@/server/money/credit";
import type { Decision } from "@/server/planner/types";
import type { Shortfall } from "@/server/pools/divide";
import { toReplace } from "@/server/pools/rollout";
import { stillWaiting } from "@/server/reports/actions";
import type { Draft } from "./draft";
import type { PoolTick } from "./tick";

/** What came of a pool's plan. `fleet` is null with one pool, whose own books are the fleet's. */
export interface Attempt {
  draft: Draft;
  shortfall: Shortfall | null;
  fleet: Books | null;
  advisory: boolean;
  /** What the draining machines of all pools will still cost. */
  fleetOwedDollars: number;
  /** The gate's answers to the decisions that add a machine. */
  answers: Answer[];
}

export function addsMachine({ kind }: Pick<Decision, "kind">): boolean {
  return kind === "rent" || kind === "start" || kind === "undrain";
}

/**
 * Finds the one constraint that keeps the pool from what its work calls for, or null if nothing does. Of several, it
 * gives the one that must be lifted first: a pause comes before the gate's answer, and that before a cap further on.
 */
export async function findBinding(attempt: Attempt): Promise<Constraint | null> {
  const { draft, advisory, answers } = attempt;
  const { tick, plan } = draft;
  const { pool, credit } = tick.picture;
  if (pool.deleting) return null;
  if (!tick.reading) return blindness(tick);
  if (isShedding(draft)) return plannersLimit(attempt);

  const asks = plan.decisions.some(addsMachine);
  if (!asks && !plan.limit) return unprovenLaunch(draft);
  if (tick.settings.paused) return { kind: "paused" };
  if (tick.settings.worker_image === null) return { kind: "no_worker_image", pool: pool.name };
  if (isOutOfCredit(credit)) return { kind: "no_credit" };
  if (advisory && asks) return agentsLimit(tick);
  return answers.find((each) => each.constraint)?.constraint ?? poolShare(attempt) ?? plannersLimit(attempt);
}

function blindness({ picture: { listing, demand, pool }, settings }: PoolTick): Constraint | null {
  if (listing.error !== null) return { kind: "fleet_unknown" };
  // A pool with no image may not have been given a queue either.
  const isUnread = demand.error !== null && settings.worker_image !== null;
  return isUnread ? { kind: "demand_unknown", pool: pool.name } : null;
}

function poolShare({ draft, shortfall, fleet, fleetOwedDollars }: Attempt): Constraint | null {
  if (!shortfall || !fleet) return null;
  const { setting, ...share } = shortfall;
  const cap =
    setting === "max_instances"
      ? instanceCap(fleet)
      : spendingCap(fleet, growingCap(fleet, fleetOwedDollars));
  return { kind: "pool_share", pool: draft.tick.picture.pool.name, cap, ...share };
}

/** The cap for which this tick releases machines: the pool's own, or else the fleet's. */
export async function capToFit(draft: Draft, fleet: Books | null): Promise<Constraint | null> {
  return isShedding(draft) ? plannersLimit({ draft, fleet }) : fleet && capBreach(fleet);
}

function isShedding({ plan }: Draft): boolean {
  return plan.decisions.some((each) => "cause" in each && each.cause === "cap");
}

/** The planner knows only the lowest limit of each sort. This finds the setting, the steering or the brake behind it. */
async function plannersLimit({ draft, fleet }: Pick<Attempt, "draft" | "fleet">): Promise<Constraint | null> {
  const { tick, plan, capacity, owedDollars } = draft;
  const { limit } = plan;
  if (!limit) return null;
  const { settings, picture, now } = tick;
  const pool = picture.pool.name;
  const instances = await tick.instances();
  const own = { ...draft.books, instances };
  // A cap that a pool only inherits is the fleet's, and raising the pool's own would change nothing.
  const owner = (setting: keyof Books["settings"]): Books =>
    fleet && fleet.settings[setting] === settings[setting] ? fleet : own;

  switch (limit.setting) {
    case "gather_work":
      return { kind: "gather_work", pool, untilMs: limit.untilMs ?? now.getTime() };
    case "max_starting":
      return brakeOn({ pool, brakes: picture.brakes, rentPause: null, instances, settings, now });
    case "max_instances":
      return capacity && Number(limit.value) < settings.max_instances
        ? steeringLimit({ pool, instances }, capacity, Number(limit.value))
        : instanceCap(owner("max_instances"));
    case "max_dollars_per_hour": {
      const capOf = isShedding(draft) ? keepingCap : growingCap;
      const books = owner(capOf(own, owedDollars).setting);
      return spendingCap(books, capOf(books, owedDollars));
    }
  }
}

/** The planner only advises, so this finds what stands between the agent and a rental. */
async function agentsLimit({ ctx, picture, now }: PoolTick): Promise<Constraint> {
  const objection = judge({
    request: { kind: "rent", count: 1 },
    asker: { actor: "agent", reason: "" },
    mandate: null,
    situation: await readSituation(ctx),
    target: null,
    offer: null,
  });
  if (objection?.constraint) return objection.constraint;
  const where = { ...stillWaiting(now), pool: picture.pool.name, kind: "rent" } as const;
  const waiting = await ctx.db.action.findFirst({ where, orderBy: { id: "asc" } });
  return waiting ? approvalOf(waiting) : { kind: "agent_scaling" };
}

function unprovenLaunch({ tick, rollout, books }: Draft): Constraint | null {
  if (rollout.isProven || toReplace(rollout, books.instances).length === 0) return null;
  const { worker_image: image } = rollout.launch;
  return { kind: "unproven_launch", pool: tick.picture.pool.name, image, failure: rollout.memory.failure };
}
