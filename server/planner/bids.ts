import type { Candidate } from "./types";

export const RENTAL_TYPES = ["on_demand", "bid", "cheapest"] as const;
export type RentalType = (typeof RENTAL_TYPES)[number];

/** A rental that we bid for. */
export interface PastBid {
  hostId: number | null;
  /** Without the disk. */
  dollarsPerHour: number;
  /** For how long we held the machine, or have held it so far. */
  hours: number;
  /** 0 while we hold it. */
  endedHoursAgo: number;
  outbid: boolean;
}

export interface Bid {
  /** Without the disk. */
  dollarsPerHour: number;
  /** What the offer costs on demand, with the disk. */
  onDemandDollarsPerHour: number;
  /** How long a bid is expected to run before it is outbid. */
  lastsHours: number;
}

/** One way to rent an offer. Its `dollarsPerHour` is what we would pay. */
export interface Terms {
  /** Absent for a rental on demand. */
  bid?: Bid;
  /** It is rented only when nothing else can be. */
  lastResort?: boolean;
}

type Listed = Candidate & { floorDollarsPerHour?: number };

/** A bid at the floor itself may never start, and one just above it is soon lost. */
export const OVER_FLOOR = 1.1;
/** The marketplace's limits, in dollars an hour. Bids are rounded to the lower one. */
const BID_LIMITS = { step: 0.001, mostPerGpu: 32 };
/** No rate of being outbid is published. This guess weighs as much as one measured loss. */
const FIRST_GUESS_HOURS = 12;
/** A host where someone has bid more than we did is left to them for this long. */
const CONCEDE_HOURS = 1;
/** For this long, a host's floor may only be our own earlier bid. */
const ECHO_HOURS = 24;

/** Older bids say little about today's market. Forgetting them also gives bids another try after a bad week. */
export const BID_MEMORY_HOURS = 7 * 24;

export function hoursUntilOutbid(bids: readonly PastBid[]): number {
  const hours = bids.reduce((total, bid) => total + bid.hours, FIRST_GUESS_HOURS);
  return hours / (1 + bids.filter(({ outbid }) => outbid).length);
}

/** Every way in which `rentalType` lets these offers be rented. `bids` are oldest first. */
export function waysToRent<T extends Listed>(
  offers: readonly T[],
  rentalType: RentalType,
  bids: readonly PastBid[],
): (T & Terms)[] {
  if (rentalType === "on_demand") return [...offers];
  const lastsHours = hoursUntilOutbid(bids);
  const latest = new Map(
    bids.filter((bid) => bid.endedHoursAgo < ECHO_HOURS).map((bid) => [bid.hostId, bid]),
  );
  return offers.flatMap((offer): (T & Terms)[] => {
    const fresh = bidFor(offer);
    // Where a bid would save nothing, it would only add the risk of being outbid.
    if (fresh === null) return [rentalType === "bid" ? { ...offer, lastResort: true } : offer];
    const onDemand = rentalType === "cheapest" ? [offer] : [];
    const dollarsPerHour = afterOwnBid(fresh, offer.floorDollarsPerHour ?? 0, latest.get(offer.hostId));
    if (dollarsPerHour === null) return onDemand;
    const bid = { dollarsPerHour, onDemandDollarsPerHour: offer.dollarsPerHour, lastsHours };
    return [...onDemand, { ...offer, dollarsPerHour: dollarsPerHour + offer.diskDollarsPerHour, bid }];
  });
}

/** A price above the floor, and at most half way to the price on demand. Null when there is no such price. */
export function bidFor(
  offer: Pick<Listed, "floorDollarsPerHour" | "dollarsPerHour" | "diskDollarsPerHour" | "gpuCount">,
): number | null {
  const floor = offer.floorDollarsPerHour;
  if (!floor) return null;
  const onDemand = offer.dollarsPerHour - offer.diskDollarsPerHour;
  const wanted = Math.min(floor * OVER_FLOOR, (floor + onDemand) / 2);
  const price = Number((Math.round(wanted / BID_LIMITS.step) * BID_LIMITS.step).toFixed(3));
  const allowed = price <= BID_LIMITS.mostPerGpu * (offer.gpuCount ?? 1);
  return allowed && price > floor && price < onDemand ? price : null;
}

/**
 * A host goes on listing our last bid as its floor, so a margin on top of that would outbid nobody but ourselves.
 * Returns null while the host is left to a rival.
 */
function afterOwnBid(price: number, floor: number, last: PastBid | undefined): number | null {
  if (!last) return price;
  const raised = floor > last.dollarsPerHour + BID_LIMITS.step / 2;
  if ((last.outbid || raised) && last.endedHoursAgo < CONCEDE_HOURS) return null;
  return raised ? price : Math.min(price, last.dollarsPerHour);
}
