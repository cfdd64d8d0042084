import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { Send } from "../books";
import { type Decision, mayBeOverCap, name, originOf, own, type PoolStep, type Step } from "./step";

/** For how long a machine must have worked before the product can be expected to know, by what shows it. */
const NOTICE_MS = { queue: SECOND_MS, gpu: 5 * MINUTE_MS };

/** What the planner or the agent decided must still be right when its call first leaves. */
export function* judgedAgain(step: PoolStep): Iterable<string> {
  for (const { send, decision } of step.firstSends) {
    const origin = originOf(decision, step);
    if (origin.authority !== "own") continue;
    const releases = send.route === "stop" || send.route === "destroy";
    const forACap = releases && (origin.cause === "cap" || mayBeOverCap(step.fleet, send.settings));
    // A start that vast.ai has queued is cancelled by a stop, which leaves the machine as the pause found it.
    const cancelsAStart = send.route === "stop" && origin.intent === "start";
    if (send.settings.paused && !forACap && !cancelsAStart) yield `${name(decision)} was sent while paused`;
    if (send.hostIsBanned) yield `${name(decision)} was sent after its host had been banned`;
    if (!releases || !step.unhindered || !step.books.isBlameless(send.id)) continue;

    if (cutsAJobShort(send, decision, step)) yield `${name(decision)} was sent to a machine that was at work`;
    const surplus = origin.row.actor === "planner" && (origin.cause ?? "surplus") === "surplus";
    if (surplus && send.waitedMs >= NOTICE_MS.queue && !forACap && !step.pool.workMayBeBlocked) {
      yield `${name(decision)} was sent as surplus while jobs waited`;
    }
  }
}

function cutsAJobShort(
  { id, workedMs, supervised }: Send,
  { cause }: Decision,
  { world, books }: Step,
): boolean {
  if (cause === "stuck" || cause === "blind" || books.forcedIds.has(id)) return false;
  const shownByQueue = world.options.demandDetail === "workers" || supervised;
  return workedMs >= (shownByQueue ? NOTICE_MS.queue : NOTICE_MS.gpu);
}

/** One guess may cost the jobs in hand. Surplus that keeps turning out to be at work loses the same jobs again and again. */
export function* repeatsNoBadGuess(step: PoolStep): Iterable<string> {
  const { books, pool, toMs } = step;
  for (const { kind, vastId, jobsHeld } of step.clockIsSuspect ? [] : step.events) {
    const last = [...step.allDecisions.values()].findLast(({ row }) => row.vastId === vastId);
    const [origin] = own(last ? [originOf(last, step)] : [], "planner");
    const atWork = jobsHeld > 0 && pool.has(books.find(vastId)) && books.isBlameless(vastId);
    if (kind !== "destroy" || !atWork || origin?.cause !== "surplus") continue;
    pool.cutShortAtMs.add(toMs);
    if ([...pool.cutShortAtMs].filter((atMs) => toMs - atMs < 30 * MINUTE_MS).length >= 3)
      yield `${name(origin)} took a machine at work for surplus, for the third time in half an hour`;
  }
}

/** After a create fails with no clear reason, the next one uses another offer. */
export function* triesAnotherOffer(step: Step): Iterable<string> {
  if (!step.isOnlyFault("one offer always answers 500")) return;
  for (const { send, decision } of step.firstSends) {
    // A tight cap may leave room for that offer alone.
    const hasChoice = send.settings.max_dollars_per_hour >= 10 && send.settings.max_dollars_per_day === null;
    if (send.repeatsFailedOffer && decision.authority === "own" && hasChoice)
      yield `${name(decision)} took the offer that had just failed`;
  }
}
