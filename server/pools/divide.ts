import type { HourlyCap } from "@/server/money/budget";
import { sum } from "@/server/planner/arithmetic";

/** Sums of prices carry rounding noise. */
const EPSILON_DOLLARS = 1e-6;

/** A machine that is not on its way out. */
export interface Holding {
  id: number;
  dollarsPerHour: number;
  /** It goes only to fit a cap, and never to make room for another pool. */
  held: boolean;
}

/** One more machine that a pool's plan calls for. */
export interface Want {
  kind: "rent" | "start" | "undrain";
  /** What it adds to the bill. An undrain keeps this much on it. */
  dollarsPerHour: number;
  /** What the cheapest offer that could stand in for it costs. */
  leastDollarsPerHour: number;
}

/** What a pool has and wants, within its own caps. */
export interface Claim {
  pool: string;
  priority: number;
  /** The plan's `urgency`. */
  urgency: number;
  /** In the order in which they would go. */
  staying: readonly Holding[];
  /** The hourly price of each machine that is being released, and still bills. */
  leaving: readonly number[];
  wants: readonly Want[];
  /** Its work needs what it wants, so lower pools are drained for it. */
  displaces: boolean;
  /** It cannot release anything, so the others of its priority must fit beside it. */
  fixed: boolean;
}

/** The fleet's caps. Near the end of a day's or a month's cap, it may keep more than it may grow to. */
export interface Limits {
  instances: number;
  keepDollarsPerHour: number;
  grow: HourlyCap;
}

/** Why a pool does not get all the machines that it wants. */
export interface Shortfall {
  /** The cap that binds. */
  setting: "max_instances" | HourlyCap["setting"];
  /** How many more machines it wants. */
  machines: number;
  /** The other pools that have the room, or have been promised it, largest first. */
  roomHeldBy: string[];
  /** Machines that are being released will leave it some of that room. */
  makingRoom: boolean;
}

export interface Share {
  pool: string;
  /** `forPool` is null for a machine that goes so that the fleet fits its caps. */
  releases: { machineId: number; forPool: string | null }[];
  /** The wants that it may act on now. A rental's price is lower than wanted when only a cheaper offer fits. */
  granted: { index: number; dollarsPerHour: number }[];
  shortfall: Shortfall | null;
}

interface Room {
  instances: number;
  dollarsPerHour: number;
}

/** A claim while the division is under way. */
interface Party extends Omit<Claim, "staying"> {
  staying: Holding[];
  /** How many machines it began with, and how many it has been promised since. */
  began: number;
  promised: number;
  /** The index of its next want. */
  next: number;
  share: Share;
}

/**
 * Divides the fleet's caps among the pools, one machine at a time: first by priority, and then to the work that is
 * nearest to missing its target. A machine is taken from a pool only to fit a cap or for a pool of higher priority.
 * The shares come in the order in which the pools should act.
 */
export function divide(claims: readonly Claim[], limits: Limits): Share[] {
  const parties = claims.map(
    (claim): Party => ({
      ...claim,
      staying: [...claim.staying],
      began: claim.staying.length,
      promised: 0,
      next: 0,
      share: { pool: claim.pool, releases: [], granted: [], shortfall: null },
    }),
  );
  const shares = parties.toSorted(byRank).map(({ share }) => share);
  const caps = { instances: limits.instances, dollarsPerHour: limits.grow.dollarsPerHour };
  const now = less(caps, [...prices(parties), ...parties.flatMap(({ leaving }) => leaving)]);
  fitCaps(parties, { ...caps, dollarsPerHour: limits.keepDollarsPerHour });
  grow(parties, { now, soon: less(caps, prices(parties)) }, limits);
  return shares;
}

/** Shrinks the lowest priority first. A higher pool never shrinks in place of a lower one that cannot. */
function fitCaps(parties: Party[], caps: Room): void {
  for (;;) {
    const [party] = parties.filter(({ fixed, staying }) => !fixed && staying.length > 0).sort(byEase);
    if (!party) return;
    const counted = parties.filter(({ priority }) => priority >= party.priority);
    if (fits(less(caps, prices(counted)), { instances: 0, dollarsPerHour: 0 })) return;
    const machine = party.staying.shift();
    if (machine) party.share.releases.push({ machineId: machine.id, forPool: null });
  }
}

/** `now` is the room that is free, and `soon` the room that will be once every release has gone through. */
function grow(parties: Party[], { now, soon }: { now: Room; soon: Room }, limits: Limits): void {
  for (;;) {
    const [party] = parties.filter(({ wants, next }) => next < wants.length).sort(byRank);
    const want = party?.wants[party.next];
    if (!party || !want) return;
    const index = party.next++;
    const instances = want.kind === "start" ? 0 : 1;
    const least = { instances, dollarsPerHour: want.leastDollarsPerHour };
    if (party.displaces) makeRoom(party, least, parties, soon);
    if (!fits(soon, least)) {
      fallShort(party, soon.instances < instances, false, parties, limits);
      continue;
    }
    const atOnce = want.kind === "undrain" || fits(now, least);
    const most = Math.min(
      soon.dollarsPerHour,
      atOnce && want.kind !== "undrain" ? now.dollarsPerHour : Infinity,
    );
    const taken = { instances, dollarsPerHour: Math.min(want.dollarsPerHour, most + EPSILON_DOLLARS) };
    take(soon, taken);
    party.promised += 1;
    if (!atOnce) fallShort(party, now.instances < instances, true, parties, limits);
    else party.share.granted.push({ index, dollarsPerHour: taken.dollarsPerHour });
    if (atOnce && want.kind !== "undrain") take(now, taken);
  }
}

/** Releases machines of lower pools until `needed` fits. If even all of them would not do, it releases none. */
function makeRoom(party: Party, needed: Room, parties: Party[], soon: Room): void {
  const lower = parties.filter(({ priority, fixed }) => priority < party.priority && !fixed);
  const movable = ({ staying }: Party): Holding[] => staying.filter(({ held }) => !held);
  const most = lower.flatMap(movable);
  const atBest = {
    instances: soon.instances + most.length,
    dollarsPerHour: soon.dollarsPerHour + sum(most, ({ dollarsPerHour }) => dollarsPerHour),
  };
  while (fits(atBest, needed) && !fits(soon, needed)) {
    const [giver] = lower.filter((each) => movable(each).length > 0).sort(byEase);
    const [machine] = giver ? movable(giver) : [];
    if (!giver || !machine) return;
    giver.staying = giver.staying.filter((each) => each !== machine);
    giver.share.releases.push({ machineId: machine.id, forPool: party.pool });
    take(soon, { instances: -1, dollarsPerHour: -machine.dollarsPerHour });
  }
}

function fallShort(
  party: Party,
  byCount: boolean,
  makingRoom: boolean,
  parties: Party[],
  limits: Limits,
): void {
  const size = (each: Party): number => machinesOf(each) + each.leaving.length + each.share.releases.length;
  const last = party.share.shortfall;
  party.share.shortfall = {
    setting: last?.setting ?? (byCount ? "max_instances" : limits.grow.setting),
    machines: (last?.machines ?? 0) + 1,
    roomHeldBy: parties
      .filter((each) => each !== party && size(each) > 0)
      .sort((a, b) => size(b) - size(a))
      .map(({ pool }) => pool),
    makingRoom: makingRoom || Boolean(last?.makingRoom),
  };
}

function machinesOf({ staying, promised }: Party): number {
  return staying.length + promised;
}

/** Estimates the pool's urgency with so many machines. More machines clear the same work sooner. */
function urgencyWith({ urgency, began }: Party, machines: number): number {
  return (urgency * (began + 1)) / (machines + 1);
}

/** Its work will miss its target, and it has no machine but those that it wants to start again. */
function isStarved(party: Party): boolean {
  const stopped = party.wants.filter(({ kind }) => kind === "start").length;
  return party.urgency >= 1 && machinesOf(party) <= stopped;
}

/** Puts first the pool that gets the next machine. An endless backlog is always more urgent, so the starved go before it. */
function byRank(a: Party, b: Party): number {
  const [ofA, ofB] = [machinesOf(a), machinesOf(b)];
  return (
    b.priority - a.priority ||
    Number(isStarved(b)) - Number(isStarved(a)) ||
    urgencyWith(b, ofB) - urgencyWith(a, ofA) ||
    ofA - ofB
  );
}

/** Puts first the pool that gives up the next machine. Among equals, waiting work loses its only machine last. */
function byEase(a: Party, b: Party): number {
  const [ofA, ofB] = [machinesOf(a), machinesOf(b)];
  return (
    a.priority - b.priority ||
    Number(ofA === 1 && a.urgency > 0) - Number(ofB === 1 && b.urgency > 0) ||
    urgencyWith(a, ofA - 1) - urgencyWith(b, ofB - 1) ||
    ofB - ofA
  );
}

function prices(parties: readonly Party[]): number[] {
  return parties.flatMap(({ staying }) => staying.map(({ dollarsPerHour }) => dollarsPerHour));
}

function less(room: Room, machinePrices: readonly number[]): Room {
  return {
    instances: room.instances - machinePrices.length,
    dollarsPerHour: room.dollarsPerHour - sum(machinePrices, (price) => price),
  };
}

function take(room: Room, taken: Room): void {
  room.instances -= taken.instances;
  room.dollarsPerHour -= taken.dollarsPerHour;
}

function fits(room: Room, needed: Room): boolean {
  return needed.instances <= room.instances && needed.dollarsPerHour <= room.dollarsPerHour + EPSILON_DOLLARS;
}
