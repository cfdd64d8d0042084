import memoizeOne from "memoize-one";
import { sum } from "./arithmetic";
import { dollarsPerJobOf, type Experience, learn } from "./experience";
import { remember } from "./memory";
import { type Appraisal, appraise, appraiseOffers } from "./offers";
import type { Candidate, Demand, Machine, PlannerMemory, Policy, Snapshot } from "./types";

/** A snapshot, with the estimates and rankings that are worked out from it before anything is decided. */
export interface Assessment {
  policy: Policy;
  machines: readonly Machine[];
  /** The machines in each phase, cheapest per job first. */
  fleet: Record<Machine["phase"], Machine[]>;
  /** Ready, then starting: the capacity that is counted on. */
  serving: Machine[];
  /** Best first, without the hosts that we are on. */
  offers: Appraisal[];
  /** What renting afresh would get: an offer near the top, or a stand-in when none is known. */
  nextRental: Appraisal;
  /** False until there has been an offer or a machine to take a price from. */
  knowsPrices: boolean;
  experience: Experience;
  memory: PlannerMemory;
}

/** An assessment made while demand is known. */
export interface Outlook extends Assessment {
  demand: Demand;
}

/** The second-best offer stands for the market, as machines are mostly rented several at a time. */
const TYPICAL_PLACE = 1;

/** Any guess gives the same fleet, since a late job is priced in start-ups. */
const GUESSED_DOLLARS_PER_HOUR = 0.5;

const rememberedAppraisals = memoizeOne(appraiseOffers<Candidate>);

export function assess(snapshot: Snapshot): Assessment {
  const { policy, machines } = snapshot;
  const experience = learn(snapshot.history, policy);
  const memory = remember(snapshot, experience);
  const fleet: Assessment["fleet"] = {
    starting: [],
    ready: [],
    draining: [],
    stopped: [],
    unfit: [],
    leaving: [],
  };
  const ranked = machines
    .map((machine) => ({ machine, cost: dollarsPerJobOf(machine, experience) }))
    .sort((a, b) => a.cost - b.cost || a.machine.id - b.machine.id);
  for (const { machine } of ranked) fleet[machine.phase].push(machine);

  const inUse = new Set(machines.map((machine) => machine.hostId));
  const offers = rememberedAppraisals(snapshot.offers, experience, policy.downloadGb).filter(
    ({ offer }) => !inUse.has(offer.hostId),
  );
  const typical = offers[Math.min(TYPICAL_PLACE, offers.length - 1)];
  const nextRental =
    typical ?? appraise(memory.lastOffer ?? standInOffer(machines), experience, policy.downloadGb);
  return {
    policy,
    machines,
    fleet,
    serving: [...fleet.ready, ...fleet.starting],
    offers,
    nextRental,
    knowsPrices: Boolean(typical ?? memory.lastOffer ?? machines[0]),
    experience,
    memory: typical ? { ...memory, lastOffer: anyLike(typical.offer) } : memory,
  };
}

/** Before the first search, the market is taken to be like our own machines. */
function standInOffer(machines: readonly Machine[]): Candidate {
  const dollarsPerHour =
    sum(machines, (machine) => machine.dollarsPerHour) / machines.length || GUESSED_DOLLARS_PER_HOUR;
  return anyLike({ gpuName: null, gpuCount: null, dollarsPerHour, downloadDollarsPerGb: 0 });
}

function anyLike(
  offer: Pick<Candidate, "gpuName" | "gpuCount" | "dollarsPerHour" | "downloadDollarsPerGb">,
): Candidate {
  return {
    id: 0,
    hostId: null,
    gpuName: offer.gpuName,
    gpuCount: offer.gpuCount,
    ramGb: null,
    dollarsPerHour: offer.dollarsPerHour,
    diskDollarsPerHour: 0,
    downloadDollarsPerGb: offer.downloadDollarsPerGb,
    downloadMbitPerSecond: null,
    reliability: null,
    contractHoursLeft: null,
  };
}
