import { brakeOn } from "@/server/actions/guards/common-cause";
import type { Answer } from "@/server/actions/types";
import type { Context } from "@/server/context";
import { minutesSince } from "@/server/core/clock";
import { type RentPause, rentPauseFact } from "@/server/health/brakes";
import { dealsOn } from "@/server/market/bids";
import { findOffers } from "@/server/market/offers";
import { type Books, growingCap, stayingLimit } from "@/server/money/budget";
import { sum } from "@/server/planner/arithmetic";
import { billedDollarsPerHour } from "@/server/planner/caps";
import { rankOffers } from "@/server/planner/offers";
import type { Decision, Machine } from "@/server/planner/types";
import { type Claim, divide, type Share, type Shortfall, type Want } from "@/server/pools/divide";
import { threatenedUrl } from "@/server/workloads/curio/storage";
import { type Draft, lastTriedMs } from "./draft";

/** vast.ai allows a search every six seconds, so further pools wait for the next tick. */
const MAX_SEARCHES = 3;

/** A pool whose queue has been unreadable for this long is not counted on to shrink, and the others fit beside it. */
const FIXED_AFTER_BLIND_MINUTES = 5;

export type PoolDecision =
  | (Decision & { maxDollarsPerHour?: number })
  | { kind: "destroy"; machineId: number; cause: "priority"; reason: string };

/** What a pool may do of its plan, and what it must do for the others. */
export interface Allotment {
  draft: Draft;
  decisions: PoolDecision[];
  shortfall: Shortfall | null;
}

/** How this tick's scaling stands before the caps are divided. */
export interface Round {
  /** The agent is scaling, so the plans are only advice. */
  advisory: boolean;
  /** The gate's answers to the decisions that have been to it already. */
  early: ReadonlyMap<PoolDecision, Answer | null>;
}

/** A want, with the decision that it comes from. */
type Asked = Want & { decision: Decision };

/** Fits the pools' plans together under the fleet's caps. The pools come in the order in which they should act. */
export async function shareOut(
  ctx: Context,
  drafts: readonly Draft[],
  fleet: Books,
  { advisory, early }: Round,
): Promise<Allotment[]> {
  const searched = advisory ? drafts : await withOffers(ctx, drafts);
  const pauseOf = await rentPauseFact.readAll(
    ctx,
    drafts.map(({ tick }) => tick.picture.pool),
  );
  const entries = searched.map((draft) => {
    const wants = advisory ? [] : wantsOf(draft, pauseOf(draft.tick.picture.pool.name));
    return { draft, wants, claim: claimOf(draft, wants, early) };
  });
  const claims = entries.map(({ claim }) => claim);
  const owed = sum(drafts, ({ owedDollars }) => owedDollars);
  const staying = sum(
    claims.flatMap((claim) => claim.staying),
    ({ dollarsPerHour }) => dollarsPerHour,
  );
  const shares = divide(claims, {
    instances: fleet.settings.max_instances,
    keepDollarsPerHour: stayingLimit(fleet, staying, owed),
    grow: growingCap(fleet, owed),
  });
  return shares.flatMap((share) =>
    entries
      .filter(({ claim }) => claim.pool === share.pool)
      .map(({ draft, wants, claim }) => ({
        draft,
        decisions: allowed(draft, wants, share),
        shortfall: claim.displaces ? share.shortfall : null,
      })),
  );
}

/** Searches for the pools that are to rent and know of no offer, since room is set aside only for a real one. */
async function withOffers(ctx: Context, drafts: readonly Draft[]): Promise<Draft[]> {
  const lacking = drafts
    .filter(
      ({ tick: { settings }, snapshot }) =>
        snapshot.offers.length === 0 && settings.worker_image !== null && !settings.paused,
    )
    .filter(({ plan }) => plan.decisions.some(({ kind }) => kind === "rent"))
    .sort((a, b) => lastTriedMs(a) - lastTriedMs(b) || b.tick.settings.priority - a.tick.settings.priority);
  const renewed = new Map<Draft, Draft>();
  for (const draft of lacking.slice(0, MAX_SEARCHES)) {
    const offers = await dealsOn(ctx, draft.tick.settings, (await findOffers(draft.tick.ctx)).offers);
    renewed.set(draft, { ...draft, snapshot: { ...draft.snapshot, offers } });
  }
  for (const draft of lacking.slice(MAX_SEARCHES)) {
    const decisions = draft.plan.decisions.filter(({ kind }) => kind !== "rent");
    renewed.set(draft, { ...draft, plan: { ...draft.plan, decisions } });
  }
  return drafts.map((draft) => renewed.get(draft) ?? draft);
}

/** The growth that the pool could really have. No room is kept, or made, for what the gate would refuse anyway. */
function wantsOf({ tick, books, snapshot, plan }: Draft, rentPause: RentPause | null): Asked[] {
  const { settings, picture, now } = tick;
  if (settings.paused || threatenedUrl(picture.demand.reading?.storage)) return [];
  return plan.decisions.flatMap((decision): Asked[] => {
    if (decision.kind === "rent") {
      const braked = brakeOn({
        pool: picture.pool.name,
        brakes: picture.brakes,
        rentPause,
        instances: [...books.instances],
        settings,
        now,
      });
      if (braked || settings.worker_image === null) return [];
      const ranked = rankOffers(snapshot.offers, { ...snapshot, urgent: decision.urgent });
      const prices = ranked.map(({ offer }) => offer.dollarsPerHour);
      const cheapest = prices.toSorted((a, b) => a - b);
      return prices.slice(0, decision.count).map((dollarsPerHour, index) => ({
        decision,
        kind: "rent",
        dollarsPerHour,
        leastDollarsPerHour: Math.min(dollarsPerHour, cheapest[index] ?? dollarsPerHour),
      }));
    }
    const machine = snapshot.machines.find(({ id }) => id === decision.machineId);
    if (!machine || (decision.kind !== "start" && decision.kind !== "undrain")) return [];
    const dollarsPerHour =
      machine.dollarsPerHour - (decision.kind === "start" ? machine.diskDollarsPerHour : 0);
    return [{ decision, kind: decision.kind, dollarsPerHour, leastDollarsPerHour: dollarsPerHour }];
  });
}

function claimOf(
  { tick, books, snapshot, plan }: Draft,
  wants: readonly Want[],
  early: Round["early"],
): Claim {
  const { pool, demand } = tick.picture;
  const going = new Set([
    ...books.instances.flatMap(({ id, state }) => (state === "destroying" ? id : [])),
    // A machine that the operator has cordoned in the queue is not going anywhere.
    ...snapshot.machines.flatMap(({ id, phase }) =>
      phase === "draining" && tick.picture.drains.has(id) ? id : [],
    ),
    ...plan.decisions.flatMap((each) =>
      "cause" in each && (each.cause === "cap" ? tick.reading : early.get(each)?.outcome === "admitted")
        ? each.machineId
        : [],
    ),
  ]);
  const place = ({ id }: Machine): number =>
    plan.firstToGo.includes(id) ? plan.firstToGo.indexOf(id) : Infinity;
  // A cheaper machine on trial, or one for work that follows capacity, is worth having only if there is room.
  const isOptional =
    plan.memory.replacement !== null || (snapshot.demand?.followsCapacity && plan.urgency === 0);
  return {
    pool: pool.name,
    priority: pool.priority,
    urgency: plan.urgency,
    staying: snapshot.machines
      .filter(({ id }) => !going.has(id))
      .sort((a, b) => place(a) - place(b))
      .map((machine) => ({
        id: machine.id,
        dollarsPerHour: billedDollarsPerHour(machine),
        held: machine.held || !tick.reading,
      })),
    leaving: snapshot.machines.filter(({ id }) => going.has(id)).map(billedDollarsPerHour),
    wants,
    displaces: !isOptional,
    fixed: minutesSince(demand.failingSince ?? tick.now, tick.now) >= FIXED_AFTER_BLIND_MINUTES,
  };
}

/** The share's releases, and then the plan's decisions, with their growth cut down to what was granted. */
function allowed({ plan }: Draft, wants: readonly Asked[], { releases, granted }: Share): PoolDecision[] {
  const released = releases.map(({ machineId, forPool }): PoolDecision => {
    const release = { kind: "destroy", machineId } as const;
    return forPool === null
      ? {
          ...release,
          cause: "cap",
          reason: "The pools together are over the fleet's caps, and this one can best spare a machine.",
        }
      : {
          ...release,
          cause: "priority",
          reason: `The pool ${forPool} has a higher priority, and needs its room under the fleet's caps.`,
        };
  });
  const kept = plan.decisions.flatMap((decision): PoolDecision[] => {
    if (decision.kind !== "rent" && releases.some(({ machineId }) => machineId === decision.machineId))
      return [];
    // Growth that claimed no room still goes to the gate, which says why it cannot be had.
    if (!wants.some((want) => want.decision === decision)) return [decision];
    const own = granted.filter(({ index }) => wants[index]?.decision === decision);
    if (own.length === 0) return [];
    if (decision.kind !== "rent") return [decision];
    const isSqueezed = own.some(
      ({ index, dollarsPerHour }) => dollarsPerHour < (wants[index]?.dollarsPerHour ?? 0),
    );
    const maxDollarsPerHour =
      Math.ceil(Math.max(...own.map(({ dollarsPerHour }) => dollarsPerHour)) * 100) / 100;
    return [{ ...decision, count: own.length, ...(isSqueezed && { maxDollarsPerHour }) }];
  });
  return [...released, ...kept];
}
