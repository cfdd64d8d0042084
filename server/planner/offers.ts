import { dollars, duration } from "@/server/core/format";
import type { Terms } from "./bids";
import { type Experience, learn, type Prospect } from "./experience";
import type { Candidate, RankedOffer, Snapshot } from "./types";

export interface Appraisal<T extends Candidate = Candidate> {
  offer: T;
  prospect: Prospect;
  /** The cost of getting to the first job, including the average cost of rentals that never start. */
  setupDollars: number;
  stayHours: number;
  dollarsPerJob: number;
}

/** A rental that never starts is destroyed after about this many times the usual start-up. */
const DUD_STARTUPS = 2;

/** Keeps the cost of a job that a bid could never finish from overflowing. */
const MOST_LIVES_PER_JOB = 20;

export interface Ranking extends Pick<Snapshot, "policy" | "history"> {
  /** The work is near its target or its deadline, so it cannot risk being outbid. */
  urgent?: boolean;
}

/** The planner's own order, with reasons. For urgent work, bids come after all that can be rented on demand. */
export function rankOffers<T extends Candidate & Terms>(
  offers: readonly T[],
  { policy, history, urgent }: Ranking,
): RankedOffer<T>[] {
  const experience = learn(history, policy);
  const isSafe = ({ bid, lastResort }: T): boolean => !bid && !lastResort;
  const groups = urgent ? [offers.filter(isSafe), offers.filter((offer) => !isSafe(offer))] : [offers];
  return groups
    .flatMap((group) => appraiseOffers(group, experience, policy.downloadGb))
    .map((appraisal) => ({
      offer: appraisal.offer,
      dollarsPerJob: appraisal.dollarsPerJob,
      jobsPerHour: appraisal.prospect.jobsPerHour,
      reason: explain(appraisal),
    }));
}

/**
 * The one ranking of offers: cheapest per finished job first, one per host, without those whose contract would end
 * before they had worked.
 */
export function appraiseOffers<T extends Candidate & Terms>(
  offers: readonly T[],
  experience: Experience,
  downloadGb: number,
): Appraisal<T>[] {
  const seen = new Set<number | T>();
  const place = ({ offer }: Appraisal<T>): number => Number(offer.lastResort ?? false);
  return offers
    .map((offer) => appraise(offer, experience, downloadGb))
    .filter((appraisal) => appraisal.stayHours > 0)
    .sort((a, b) => place(a) - place(b) || a.dollarsPerJob - b.dollarsPerJob || a.offer.id - b.offer.id)
    .filter(({ offer }) => !seen.has(offer.hostId ?? offer) && seen.add(offer.hostId ?? offer));
}

export function appraise<T extends Candidate & Terms>(
  offer: T,
  experience: Experience,
  downloadGb: number,
): Appraisal<T> {
  const prospect = experience.expect(offer);
  const downloadHours = offer.downloadMbitPerSecond
    ? (downloadGb * 8_000) / offer.downloadMbitPerSecond / 3_600
    : 0;
  const startupHours = Math.max(prospect.startupMinutes / 60, downloadHours);
  const lastsHours = offer.bid?.lastsHours ?? Number.POSITIVE_INFINITY;
  const starts = (1 - prospect.dudRate) * (offer.reliability ?? 1) * Math.exp(-startupHours / lastsHours);
  const chance = Math.max(0.01, starts);
  const downloadDollars = downloadGb * offer.downloadDollarsPerGb;
  const billedHours = startupHours * (chance + (1 - chance) * DUD_STARTUPS);
  const setupDollars = (downloadDollars + billedHours * offer.dollarsPerHour) / chance;
  const stayHours = Math.min(
    1 / (1 / (experience.stayHours * (1 - prospect.failureRate)) + 1 / lastsHours),
    (offer.contractHoursLeft ?? Number.POSITIVE_INFINITY) - startupHours,
  );
  // A job that is cut off starts again, so finishing one takes longer than running it once.
  const hoursPerJob = offer.bid
    ? lastsHours * Math.expm1(Math.min(MOST_LIVES_PER_JOB, 1 / (prospect.jobsPerHour * lastsHours)))
    : 1 / prospect.jobsPerHour;
  const dollarsPerJob = (setupDollars / stayHours + offer.dollarsPerHour) * hoursPerJob;
  return { offer, prospect, setupDollars, stayHours, dollarsPerJob };
}

const BASIS_WORDS: Record<Prospect["basis"], string> = {
  host: "measured on this host",
  hardware: "measured on similar hardware",
  assumed: "assumed",
};

function explain({
  offer,
  prospect,
  setupDollars,
  stayHours,
  dollarsPerJob,
}: Appraisal<Candidate & Terms>): string {
  const asBid = offer.bid
    ? ` That is a bid, against ${dollars(offer.bid.onDemandDollarsPerHour)} on demand, and one is expected to be outbid every ${duration(offer.bid.lastsHours * 60)}.`
    : "";
  return (
    `${dollars(dollarsPerJob)} a job: ${dollars(setupDollars)} for start-up, downloads and a ` +
    `${Math.round(prospect.dudRate * 100)}% risk of a dud, then ${dollars(offer.dollarsPerHour)} an hour for ` +
    `${duration(stayHours * 60)} at ${Math.round(prospect.jobsPerHour)} jobs an hour (${BASIS_WORDS[prospect.basis]}).${asBid}`
  );
}
