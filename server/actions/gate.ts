import type { Context } from "@/server/context";
import { Problem } from "@/server/core/errors";
import { counted, dollars } from "@/server/core/format";
import { type Core, inPool, poolOf } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { transaction } from "@/server/db/transaction";
import { nameOf } from "@/server/instances/lookup";
import { admitCapacity, admitForInstance, costOf } from "./admit";
import { admitRentals, type Shortlist, selectOffers, shortlist } from "./admit-rentals";
import { type Case, namesInstance, type Objection, refuse } from "./case";
import { entryFor } from "./entry";
import { judge } from "./guards/judge";
import { ledgerText, recordRepeatable } from "./ledger";
import { approvalOf, propose, silenced } from "./proposals";
import { readSituation, readTarget } from "./situation";
import { withTrueCause } from "./true-cause";
import type { ActionRequest, Answer, Asker, Mandate, RentRequest } from "./types";

/** Runs first in the gate's transaction. It throws to cancel the request when the caller has lost its lease. */
export type Fence = (tx: Core) => Promise<void>;

export interface Petition {
  request: ActionRequest;
  asker: Asker;
  mandate: Mandate | null;
}

/** The offers shown may be gone when the operator answers, so an approval allows a slightly higher price. */
const APPROVAL_PRICE_MARGIN = 1.1;

/**
 * The one way to rent, stop, start, reboot, drain or destroy, whoever asks. A request that names an instance is for
 * that instance's pool, and any other is for the context's.
 */
export function requestAction(
  ctx: Context,
  request: ActionRequest,
  asker: Asker,
  fence?: Fence,
): Promise<Answer> {
  return petition(ctx, { request, asker, mandate: null }, fence);
}

/** Like `requestAction`, but the request may carry the authority of an approval or of an earlier action. */
export async function petition(ctx: Context, asked: Petition, fence?: Fence): Promise<Answer> {
  const offers = await offersFor(ctx, asked);
  return transaction(ctx, async (tx) => {
    await fence?.(tx);
    return decide(tx, asked, offers);
  });
}

export async function offersFor(ctx: Context, asked: Petition): Promise<Shortlist | undefined> {
  const { request } = asked;
  if (request.kind !== "rent") return undefined;
  if (!Number.isInteger(request.count) || request.count < 1) {
    throw new Problem(400, "invalid_input", "count must be a whole number of at least 1.");
  }
  return shortlist(ctx, asked, request);
}

/** Runs the guards and records the result, in one transaction under the fleet lock. */
export function decide(
  core: Core,
  asked: Petition,
  list: Shortlist = { offers: [], whyEmpty: "" },
): Promise<Answer> {
  return withFleetLock(core, async (locked) => {
    const target = "instanceId" in asked.request ? await readTarget(locked, asked.request.instanceId) : null;
    if ("instanceId" in asked.request && !target)
      throw new Problem(404, "no_such_instance", "There is no such instance.");
    const tx = inPool(locked, target?.instance.pool ?? poolOf(locked));
    const situation = await readSituation(tx);
    const request = withTrueCause(asked.request, situation);
    const subject: Case = { ...asked, request, situation, target, offer: null };
    if (request.kind === "rent") return decideRental(tx, subject, request, list);

    const objection = judge(subject);
    if (objection) return holdBack(tx, subject, objection, costOf(subject));
    if (request.kind === "set_capacity") {
      return {
        outcome: "admitted",
        message: "Capacity is set.",
        actions: [await admitCapacity(tx, subject, request)],
      };
    }
    if (!namesInstance(subject)) throw new Error(`A ${request.kind} reached the gate without its instance.`);
    const action = await admitForInstance(tx, subject);
    const first = action.kind === request.kind ? "" : " It is drained first.";
    return {
      outcome: "admitted",
      message: `The ${request.kind} of ${nameOf(subject.target.instance)} is under way.${first}`,
      actions: [action],
    };
  });
}

async function decideRental(tx: Core, subject: Case, request: RentRequest, list: Shortlist): Promise<Answer> {
  const { offers, objection, shortfall } = selectOffers(subject, request, list);
  const prices = offers.map((offer) => offer.dollarsPerHour);
  const dollarsPerHour = prices.reduce((sum, price) => sum + price, 0);
  if (objection?.to === "ask") {
    const maxDollarsPerHour =
      request.maxDollarsPerHour ?? Math.ceil(Math.max(...prices) * APPROVAL_PRICE_MARGIN * 100) / 100;
    const exact = { ...request, count: offers.length, maxDollarsPerHour };
    return holdBack(tx, { ...subject, request: exact, offer: offers[0] ?? null }, objection, dollarsPerHour);
  }
  if (objection)
    return holdBack(tx, { ...subject, offer: offers[0] ?? null }, objection, dollarsPerHour || null);

  const renting = `Renting ${counted(offers.length, "machine")} for ${dollars(dollarsPerHour)} an hour.`;
  const message = shortfall ? `${renting} ${request.count} were asked for. ${shortfall.message}` : renting;
  const actions = await admitRentals(tx, subject, request, offers);
  return { outcome: "admitted", message, actions, constraint: shortfall?.constraint };
}

/** Records a request that is not carried out now: refused, only observed, or put to the operator. */
async function holdBack(
  tx: Core,
  subject: Case,
  objection: Objection,
  dollarsPerHour: number | null,
): Promise<Answer> {
  const status = ({ refuse: "refused", observe: "observed", ask: "awaiting_approval" } as const)[
    objection.to
  ];
  const { constraint } = objection;
  const message = ledgerText(tx, objection.message);
  const entry = { ...entryFor(tx, subject, status), code: objection.code, outcome: message, dollarsPerHour };

  if (objection.to === "refuse") {
    return {
      outcome: "refused",
      status: objection.status,
      code: objection.code,
      message,
      constraint: constraint ?? { kind: "refused", pool: subject.situation.pool, detail: message },
      actions: [await recordRepeatable(tx, entry)],
    };
  }
  if (objection.to === "observe")
    return { outcome: "observed", message, constraint, actions: [await recordRepeatable(tx, entry)] };

  const silence = await silenced(tx, entry);
  if (silence) return holdBack(tx, subject, refuse(429, "silenced", silence), dollarsPerHour);
  const action = await propose(tx, entry, subject.request, subject.situation.settings.approval_minutes);
  return {
    outcome: "awaiting_approval",
    message: `It waits for the operator's approval. ${message}`,
    constraint: approvalOf(action),
    actions: [action],
  };
}
