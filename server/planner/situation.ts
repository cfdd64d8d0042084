import memoizeOne from "memoize-one";
import { sum } from "./arithmetic";
import { type Experience, learn } from "./experience";
import { type Forecast, forecast } from "./forecast";
import { observe, type PlannerMemory } from "./memory";
import { type Appraisal, appraise, appraiseOffers } from "./offers";
import type { Candidate, Demand, Machine, Policy, Snapshot } from "./types";

/** A snapshot, with all that follows from it before anything is decided. */
export interface Situation {
  policy: Policy;
  machines: readonly Machine[];
  /** The machines in each phase, cheapest per job first. */
  fleet: Record<Machine["phase"], Machine[]>;
  /** Best first, without the hosts that we are on. */
  offers: Appraisal[];
  /** The best offer, or a stand-in like our own machines when none is known. */
  nextRental: Appraisal;
  experience: Experience;
  forecast: Forecast;
  memory: PlannerMemory;
}

/** With demand known. */
export interface Outlook extends Situation {
  demand: Demand;
}

const rememberedAppraisals = memoizeOne(appraiseOffers<Candidate>);

export function assess(snapshot: Snapshot): Situation {
  const { policy, machines } = snapshot;
  const experience = learn(snapshot.history, policy);
  const memory = observe(snapshot, (machine) => jobsPerHourOf(machine, experience));
  const fleet: Situation["fleet"] = {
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
  const nextRental = offers[0] ?? appraise(standInOffer(machines), experience, policy.downloadGb);
  return {
    policy,
    machines,
    fleet,
    offers,
    nextRental,
    experience,
    forecast: forecast(memory.arrivals, experience.jobsPerHour, policy.waitTargetMinutes),
    memory,
  };
}

export function jobsPerHourOf(machine: Machine, experience: Experience): number {
  return machine.jobsPerHour || experience.expect(machine).jobsPerHour;
}

/** While it works; what it cost to start is spent. */
export function dollarsPerJobOf(machine: Machine, experience: Experience): number {
  return machine.dollarsPerHour / jobsPerHourOf(machine, experience);
}

function standInOffer(machines: readonly Machine[]): Candidate {
  return {
    id: 0,
    hostId: null,
    gpuName: null,
    gpuCount: null,
    ramGb: null,
    dollarsPerHour: sum(machines, (machine) => machine.dollarsPerHour) / Math.max(1, machines.length),
    diskDollarsPerHour: 0,
    downloadDollarsPerGb: 0,
    downloadMbitPerSecond: null,
    reliability: null,
    contractHoursLeft: null,
  };
}
