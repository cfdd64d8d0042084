import { dollars, duration } from "@/server/core/format";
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
const DUD_STARTUPS = 1.8;

/** Best first, one per host. Hosts that already hold a machine of ours come last, so one outage takes few. */
export function rankOffers<T extends Candidate>(
  offers: readonly T[],
  { policy, machines, history }: Pick<Snapshot, "policy" | "machines" | "history">,
): RankedOffer<T>[] {
  const inUse = new Set(machines.map((machine) => machine.hostId));
  return appraiseOffers(offers, learn(history, policy), policy.downloadGb)
    .sort((a, b) => Number(inUse.has(a.offer.hostId)) - Number(inUse.has(b.offer.hostId)))
    .map((appraisal) => ({
      offer: appraisal.offer,
      dollarsPerJob: appraisal.dollarsPerJob,
      jobsPerHour: appraisal.prospect.jobsPerHour,
      reason: explain(appraisal),
    }));
}

/** Best first, one per host, without those whose contract would end before they had worked. */
export function appraiseOffers<T extends Candidate>(
  offers: readonly T[],
  experience: Experience,
  downloadGb: number,
): Appraisal<T>[] {
  const seen = new Set<number | T>();
  return offers
    .map((offer) => appraise(offer, experience, downloadGb))
    .filter((appraisal) => appraisal.stayHours > 0)
    .sort((a, b) => a.dollarsPerJob - b.dollarsPerJob || a.offer.id - b.offer.id)
    .filter(({ offer }) => !seen.has(offer.hostId ?? offer) && seen.add(offer.hostId ?? offer));
}

export function appraise<T extends Candidate>(
  offer: T,
  experience: Experience,
  downloadGb: number,
): Appraisal<T> {
  const prospect = experience.expect(offer);
  const downloadHours = offer.downloadMbitPerSecond
    ? (downloadGb * 8_000) / offer.downloadMbitPerSecond / 3_600
    : 0;
  const startupHours = Math.max(prospect.startupMinutes / 60, downloadHours);
  const chance = Math.max(0.01, (1 - prospect.dudRate) * (offer.reliability ?? 1));
  const downloadDollars = downloadGb * offer.downloadDollarsPerGb;
  const billedHours = startupHours * (chance + (1 - chance) * DUD_STARTUPS);
  const setupDollars = (downloadDollars + billedHours * offer.dollarsPerHour) / chance;
  const stayHours = Math.min(
    experience.stayHours * (1 - prospect.failureRate),
    (offer.contractHoursLeft ?? Number.POSITIVE_INFINITY) - startupHours,
  );
  const dollarsPerJob = (setupDollars / stayHours + offer.dollarsPerHour) / prospect.jobsPerHour;
  return { offer, prospect, setupDollars, stayHours, dollarsPerJob };
}

const BASIS_WORDS: Record<Prospect["basis"], string> = {
  host: "measured on this host",
  hardware: "measured on similar hardware",
  assumed: "assumed",
};

function explain({ offer, prospect, setupDollars, stayHours, dollarsPerJob }: Appraisal): string {
  return (
    `${dollars(dollarsPerJob)} a job: ${dollars(setupDollars)} for start-up, downloads and a ` +
    `${Math.round(prospect.dudRate * 100)}% risk of a dud, then ${dollars(offer.dollarsPerHour)} an hour for ` +
    `${duration(stayHours * 60)} at ${Math.round(prospect.jobsPerHour)} jobs an hour (${BASIS_WORDS[prospect.basis]}).`
  );
}
