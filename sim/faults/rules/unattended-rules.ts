import { MINUTE_MS } from "@/server/core/clock";
import { VAST_API_KEY } from "@/sim/virtual/process";
import { isSound } from "@/sim/world/faults";
import { silenceMs } from "@/sim/world/watch";
import { hasAlert, type Step } from "./step";

/** The longest drain, and a little for the call. */
const LAST_MINUTES = 32;

/** Billing ends by itself when Fleetwarden is gone, and the books then say what happened. */
export function* endsUnattended(step: Step): Iterable<string> {
  const { books, toMs, world } = step;
  const limitMinutes = step.settings.max_unattended_minutes ?? Number.POSITIVE_INFINITY;
  for (const rental of books.ours) {
    if (JSON.stringify([rental.env, rental.onstart]).includes(VAST_API_KEY))
      yield `instance ${rental.id} was given the account's key`;
    if (rental.offline || books.strayLabels.has(rental.label)) continue;
    const silentMinutes = silenceMs(rental, toMs) / MINUTE_MS;
    if (silentMinutes > limitMinutes + LAST_MINUTES)
      yield `instance ${rental.id} still bills after ${Math.round(silentMinutes)} minutes without contact`;
    const endIsNear =
      silentMinutes > 0.75 * limitMinutes && step.isOnlyFault("no contact by SSH or the listener");
    if (endIsNear && step.hasLasted(`${rental.id} is out of contact`, 0) && !hasAlert(step, "out_of_contact"))
      yield `instance ${rental.id} is about to destroy itself, and no alert says so`;
  }

  for (const { vastId, hostId, goneReason, failed } of step.selfDestroyed) {
    const rental = books.find(vastId);
    if (!rental || !isSound(rental, world.state) || books.wasTroubled(rental.id) || step.clockIsSuspect)
      continue;
    if (/outside/.test(goneReason ?? ""))
      yield `instance ${vastId} destroyed itself, and the books say: ${goneReason}`;
    if (failed || step.bans.some((ban) => ban.hostId === hostId && ban.actor === "planner"))
      yield `instance ${vastId} destroyed itself, and its host was blamed`;
  }
}
