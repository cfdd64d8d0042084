import type { AlertInput } from "@/server/alerts/raise";
import { explain } from "@/server/constraints/explain";
import { inFull } from "@/server/constraints/explanation";
import { isCap } from "@/server/constraints/types";
import { dollars, duration } from "@/server/core/format";
import { type Books, capBreach, growingCap, spendingCap } from "@/server/money/budget";
import { fleetDollarsPerHour } from "@/server/money/costs";
import { hasRisenInPrice } from "@/server/money/price-rise";
import { type Account, alert, listIds, type Standing } from "./standing";

/** Refusals to rent that come from a problem, rather than from a cap, a brake or the operator. */
const CANNOT_RENT = ["no_offers", "no_worker_image", "rentals_refused", "storage_low"];

/** The market is often empty for a minute. */
const CANNOT_RENT_PAGES_AFTER_MINUTES = 5;

const CRITICAL_CREDIT_HOURS = 2;

export function moneyAlerts(standing: Standing): AlertInput[] {
  return [cap, cannotRent, priceRise].flatMap((each) => each(standing) ?? []);
}

/** The alerts that concern all pools alike. With one pool, `moneyAlerts` already covers the fleet's caps. */
export function accountAlerts(account: Account): AlertInput[] {
  const { books } = account;
  const over = books && overCap(account, books, account.canDrain);
  return [credit(account), twin(account), over && { ...over, key: "cap_reached:fleet" }].flatMap(
    (each) => each ?? [],
  );
}

function credit({ tick, runway }: Account): AlertInput | null {
  const left = tick.picture.credit.dollars;
  if (left === null || !runway.isLow) return null;
  if (left <= 0) {
    const detail = "vast.ai stops every instance, and goes on billing their disks. Add credit.";
    return alert("low_credit", "critical", "The vast.ai credit has run out", detail);
  }
  const hours = runway.hours ?? 0;
  const detail = `${dollars(left)} lasts ${duration(hours * 60)} at ${dollars(runway.dollarsPerHour)} an hour. At zero vast.ai stops every instance.`;
  const severity = hours < CRITICAL_CREDIT_HOURS ? "critical" : "warning";
  return alert("low_credit", severity, "The vast.ai credit is low", detail);
}

/** Returns why the caps are not being enforced, as a title's ending and a sentence, or null if they are. */
function whyUnenforced({ tick, capsHold }: Standing | Account, canDrain: boolean): [string, string] | null {
  if (tick.settings.autonomy === "observe")
    return [
      "and nothing is enforced",
      "Autonomy is observe, so no machine is released. They all go on billing.",
    ];
  if (!capsHold)
    return [
      "and nothing is enforced in this pause",
      "A restore, an upgrade or a second installation left it, so the caps may be out of date. No machine is released until you resume or set a cap.",
    ];
  return canDrain
    ? null
    : ["and cannot drain to fit", "No machine is released until the queue and vast.ai can both be read."];
}

function overCap(standing: Standing | Account, books: Books, canDrain: boolean): AlertInput | null {
  const passed = capBreach(books);
  const breach = passed && explain(passed).message;
  const unenforced = whyUnenforced(standing, canDrain);
  const over = `${books.pool === undefined ? "The fleet" : "It"} is over a cap`;
  if (breach && unenforced)
    return alert("cap_reached", "warning", `${over}, ${unenforced[0]}`, `${breach} ${unenforced[1]}`);
  if (breach && standing.instances.some(({ state }) => state === "draining" || state === "destroying"))
    return alert("cap_reached", "warning", `${over}, and drains to fit`, breach);

  const rate = fleetDollarsPerHour(books.instances);
  const growing = growingCap(books);
  if (rate > growing.dollarsPerHour && growing.setting !== "max_dollars_per_hour") {
    const next = unenforced?.[1] ?? "It will drain to fit unless the cap is raised.";
    const detail = `${explain(spendingCap(books, growing)).message} ${next}`;
    return alert("cap_reached", "warning", "A spending cap is near", detail);
  }
  return breach ? alert("cap_reached", "warning", over, breach) : null;
}

function cap(standing: Standing): AlertInput | null {
  const { books, constraint } = standing.scaling;
  const over = overCap(standing, books, standing.tick.reading !== null);
  if (over) return over;
  if (!constraint || !isCap(constraint) || !standing.flags.demandQueued) return null;
  const words = explain(constraint);
  return alert("cap_reached", "warning", `No machine can be added: ${words.summary}`, inFull(words));
}

function priceRise({ instances, tick }: Standing): AlertInput[] {
  return instances
    .filter((each) => each.state !== "destroying" && hasRisenInPrice(each, tick.settings))
    .map(({ vastId, dollarsPerHour, firstDollarsPerHour }) => {
      const detail = `Instance ${vastId} now costs ${dollars(dollarsPerHour)} an hour, up from ${dollars(firstDollarsPerHour ?? 0)}. The planner replaces it if a cheaper machine would repay its start-up, and the caps leave room for both meanwhile.`;
      return alert("price_rise", "warning", "A machine's price has risen", detail, `price ${vastId}`);
    });
}

function twin({ twinRentals }: Account): AlertInput | null {
  if (twinRentals.length === 0) return null;
  const detail = `It has rented ${listIds(twinRentals)} under our label, as happens when one backup is restored twice. This one has paused, and enforces no cap. Shut one of the two down, and resume the other: it takes over all the machines.`;
  return alert("twin", "critical", "A second installation is using this vast.ai account", detail);
}

function cannotRent(standing: Standing): AlertInput | null {
  const { scaling, search, tick } = standing;
  const refused =
    scaling.refusal && CANNOT_RENT.includes(scaling.refusal.code) ? scaling.refusal.message : null;
  const why = refused ?? ((search.pausedUntilMs ?? 0) > tick.now.getTime() ? search.error : null);
  if (why === null) return null;
  const lasting = standing.minutesHeld("cannot_rent", refused !== null) >= CANNOT_RENT_PAGES_AFTER_MINUTES;
  return alert(
    "cannot_rent",
    lasting ? "warning" : "info",
    refused ? "Machines are needed, and none can be rented" : "Searches for offers are paused",
    why,
  );
}
