import type { Context } from "@/server/context";
import { dollars } from "@/server/core/format";
import type { Core } from "@/server/db/core";
import type { Action, Instance } from "@/server/db/types";
import { newLabel } from "@/server/instances/identity";
import { stampOf } from "@/server/instances/outdated";
import { createInstances } from "@/server/instances/save";
import { type Deal, dealsOn } from "@/server/market/bids";
import { findOffers } from "@/server/market/offers";
import { launchToRent, updateRollout } from "@/server/pools/rollout";
import { holderFor } from "@/server/pools/snapshot";
import { planFact } from "@/server/pools/stored-plan";
import { type Case, type Objection, refuse } from "./case";
import { entryFor } from "./entry";
import { judge } from "./guards/judge";
import { record } from "./ledger";
import { rankedOffers } from "./ranking";
import { readSituation } from "./situation";
import type { RentRequest } from "./types";

const MAX_RENTALS_AT_ONCE = 100;

/** The offers that a request may take, best first, or why there are none. */
export interface Shortlist {
  offers: Deal[];
  whyEmpty: string;
}

/** Searches vast.ai, so it runs before the gate's transaction, and not at all for a request that is sure to be refused. */
export async function shortlist(
  ctx: Context,
  asked: Pick<Case, "asker" | "mandate">,
  request: RentRequest,
): Promise<Shortlist> {
  const situation = await readSituation(ctx);
  const objection = judge({ ...asked, request, situation, target: null, offer: null });
  if (objection?.to === "refuse") return { offers: [], whyEmpty: objection.message };

  // Only a rental that will really be made is worth another search when offers run short.
  const found = await findOffers(ctx, { atLeast: objection ? 1 : request.count });
  const {
    offerId,
    maxDollarsPerHour = Number.POSITIVE_INFINITY,
    trialDollars = Number.POSITIVE_INFINITY,
  } = request;
  const { settings } = situation;
  // A trial is to show whether the image works, which it could not do if it were outbid.
  const deals =
    request.trialDollars === undefined ? await dealsOn(ctx, settings, found.offers) : found.offers;
  const eligible = deals.filter((offer) => {
    const startDollars =
      (offer.dollarsPerHour * settings.startup_minutes) / 60 +
      offer.downloadDollarsPerGb * settings.worker_download_gb;
    return (
      (offerId ?? offer.id) === offer.id &&
      offer.dollarsPerHour <= maxDollarsPerHour &&
      startDollars < trialDollars
    );
  });
  const urgent =
    settings.rental_type === "cheapest" &&
    (asked.asker.actor === "planner" ? request.urgent : await isPlanUrgent(ctx));
  const ranked = (await rankedOffers(ctx, settings, eligible, urgent)).map(({ offer }) => offer);
  // An offer that was asked for by its id is rented even if the ranking would leave it out.
  const offers = offerId !== undefined && ranked.length === 0 ? eligible : ranked;
  return { offers, whyEmpty: found.error ?? whyNoneFits(request, found.offers.length) };
}

/** The agent and the operator do not say whether their rentals are urgent, so the latest plan does. */
async function isPlanUrgent(core: Core): Promise<boolean> {
  const decisions = (await planFact.read(core))?.decisions ?? [];
  return decisions.some((decision) => decision.kind === "rent" && decision.urgent);
}

function whyNoneFits({ offerId, trialDollars, maxDollarsPerHour }: RentRequest, listed: number): string {
  if (offerId !== undefined)
    return `Offer ${offerId} is no longer listed, or its host is banned or already rented.`;
  if (listed > 0 && trialDollars !== undefined)
    return `No offer can finish starting for ${dollars(trialDollars)}.`;
  if (listed > 0 && maxDollarsPerHour !== undefined)
    return `No offer costs ${dollars(maxDollarsPerHour)} an hour or less.`;
  return "No offer passes offer_filter on a host that is neither banned nor already rented.";
}

export interface Selection {
  offers: Deal[];
  /** The gate's objection to renting these offers, or the reason why there are no offers. */
  objection: Objection | null;
  /** Why there are fewer offers than were asked for. */
  shortfall: Objection | null;
}

/** Takes offers one by one, judging each as if those before it had been rented. */
export function selectOffers(subject: Case, request: RentRequest, list: Shortlist): Selection {
  const outright = judge(subject);
  if (outright?.to === "refuse") return { offers: [], objection: outright, shortfall: null };

  const instances = [...subject.situation.instances];
  // The fleet's lock is held, so no two pools take one offer, whatever their searches showed.
  const taken = new Set([...instances, ...subject.situation.fleet.others].map(({ hostId }) => hostId));
  const offers: Deal[] = [];
  const { pool } = subject.situation;
  let refusal = refuse(503, "no_offers", { kind: "no_offers", pool, detail: list.whyEmpty });
  for (const offer of list.offers) {
    if (offers.length >= Math.min(request.count, MAX_RENTALS_AT_ONCE)) break;
    if (taken.has(offer.hostId)) continue;
    const objection = judge({ ...subject, offer, situation: { ...subject.situation, instances } });
    // A cheaper offer further down may still fit under the cap.
    if (objection?.to === "refuse") refusal = objection;
    else {
      offers.push(offer);
      taken.add(offer.hostId);
      instances.push(asIfRented(subject, offer));
    }
  }
  if (offers.length === 0) return { offers, objection: refusal, shortfall: null };
  return { offers, objection: outright, shortfall: offers.length < request.count ? refusal : null };
}

function terms({ situation: { pool, settings, now } }: Case, offer: Deal) {
  return {
    pool,
    managed: true,
    state: "unconfirmed",
    rentedAt: now,
    offerId: offer.id,
    hostId: offer.hostId,
    gpuName: offer.gpuName,
    gpuCount: offer.gpuCount,
    ramGb: offer.ramGb,
    cpuCores: offer.cpuCores,
    location: offer.location,
    dollarsPerHour: offer.dollarsPerHour,
    diskDollarsPerHour: offer.diskDollarsPerHour,
    bidDollarsPerHour: offer.bid?.dollarsPerHour ?? null,
    onDemandDollarsPerHour: offer.bid?.onDemandDollarsPerHour ?? null,
    downloadDollars: offer.downloadDollarsPerGb * settings.worker_download_gb,
  } satisfies Partial<Instance>;
}

/** Builds just enough of an instance for the caps and the brakes to count the offer as rented. */
function asIfRented(subject: Case, offer: Deal): Instance {
  const { now } = subject.situation;
  return {
    ...terms(subject, offer),
    label: null,
    listedAt: null,
    vastStatus: null,
    bootedAt: now,
    progressAt: now,
  } as Instance;
}

/** Records a pending rental for each offer. Its unique label keeps it from being rented twice. */
export async function admitRentals(
  tx: Core,
  subject: Case,
  request: RentRequest,
  offers: Deal[],
): Promise<Action[]> {
  const { now } = subject.situation;
  const rollout = await updateRollout(tx);
  const instances = [...subject.situation.instances];
  const actions: Action[] = [];
  for (const [index, offer] of offers.entries()) {
    // A trial is to show whether the settings work as they are now.
    const launch = request.trialDollars === undefined ? launchToRent(rollout, instances) : rollout.launch;
    const replaces = request.replaces?.slice(index, index + 1);
    const [instance] = await createInstances(tx, [
      {
        ...terms(subject, offer),
        label: newLabel(tx),
        rentedBy: subject.asker.actor,
        heldBy: holderFor(subject.asker.actor),
        ...stampOf(tx.installation, launch),
        replacesId: replaces?.[0] ?? null,
        trialDollars: request.trialDollars ?? null,
      },
    ]);
    if (!instance) throw new Error("The database did not return the instance that it created.");
    const entry = entryFor(tx, { ...subject, request: { ...request, count: 1, replaces }, offer }, "pending");
    actions.push(
      await record(tx, {
        ...entry,
        instanceId: instance.id,
        dueAt: now,
        dollarsPerHour: offer.dollarsPerHour,
      }),
    );
    instances.push(instance);
  }
  tx.signals.nudge("action");
  return actions;
}
