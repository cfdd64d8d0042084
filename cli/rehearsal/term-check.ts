import type { Context } from "@/server/context";
import { MINUTE_MS, minutesSince, msSince, SECOND_MS } from "@/server/core/clock";
import { readSettings } from "@/server/settings/read";
import type { Result } from "@/server/setup/readiness/check";
import { isRunning, type LocalMachines } from "@/sim/machines/local";
import { type Counts, crashed, outlasted, VERDICTS, verdictFromQueue } from "./term-verdict";

type Report = (result: Result) => Promise<void>;

/** How long all workers are kept drained. One that drops its job does so at once, well within this time. */
const HOLD_MS = 15 * SECOND_MS;
const PATIENCE_MS = MINUTE_MS;

/** RabbitMQ's figures may be five seconds old. */
const SETTLE_SECONDS = 7;

/**
 * Waits until a worker holds a job, drains it as a release would, and reports what became of the job. Every worker
 * is drained with it, because most queues do not say who holds what.
 */
export async function checkTerm(ctx: Context, machines: LocalMachines, report: Report): Promise<void> {
  const { before, heldByOthers } = await waitForJobInHand(ctx, machines, report);
  if (before.running === null) return report(VERDICTS.uncounted);

  const began = ctx.clock.now();
  machines.hold(true);
  while (machines.workers().some(isRunning) && msSince(began, ctx.clock.now()) < HOLD_MS) await pause(ctx);
  const workers = machines.workers();
  const finishing = workers.filter(isRunning).map(({ vastId }) => vastId);
  const died = workers.some((worker) => worker.died_on_term);
  const after = died || finishing.length > 0 ? null : await settledCounts(ctx, heldByOthers);
  machines.hold(false);

  if (died) return report(VERDICTS.died);
  if (finishing.length === 0) return report(verdictFromQueue({ before, after, heldByOthers }));
  return awaitSlowEnd(ctx, machines, { finishing, began }, report);
}

/** Waits until one of our workers holds a job. Jobs that ran while none of ours was up count as others'. */
async function waitForJobInHand(
  ctx: Context,
  machines: LocalMachines,
  report: Report,
): Promise<{ before: Counts; heldByOthers: number }> {
  let hasCrashed = false;
  for (let heldByOthers = 0; ; await pause(ctx)) {
    const counts = await readCounts(ctx);
    if (!counts) continue;
    const workers = machines.workers();
    const failing = workers.find(({ crashes }) => crashes > 0);
    if (failing && !hasCrashed) await report(crashed(failing));
    if (failing) hasCrashed = true;
    if (!workers.some(isRunning)) heldByOthers = counts.running ?? 0;
    const holdsJob = counts.running === null || counts.running > heldByOthers;
    if (holdsJob && workers.some(({ state }) => state === "ready")) return { before: counts, heldByOthers };
  }
}

async function settledCounts(ctx: Context, heldByOthers: number): Promise<Counts | null> {
  for (let seconds = 0; ; seconds++, await pause(ctx)) {
    const counts = await readCounts(ctx);
    if (seconds === SETTLE_SECONDS || (counts?.running ?? Infinity) <= heldByOthers) return counts;
  }
}

async function awaitSlowEnd(
  ctx: Context,
  machines: LocalMachines,
  { finishing, began }: { finishing: number[]; began: Date },
  report: Report,
): Promise<void> {
  for (let hasWarned = false; ; await pause(ctx)) {
    const left = machines.workers().filter(({ vastId }) => finishing.includes(vastId));
    // If the machines were destroyed before their workers ended, nothing was learned, so start again.
    if (left.length === 0) return checkTerm(ctx, machines, report);
    if (left.some(({ state }) => state !== "finishing")) {
      return report(outlasted(minutesSince(began, ctx.clock.now())));
    }
    if (hasWarned || msSince(began, ctx.clock.now()) < PATIENCE_MS) continue;
    hasWarned = true;
    await report(VERDICTS.stillRunning);
  }
}

/** Null when the queue cannot be read, which reconcile reports. */
async function readCounts(ctx: Context): Promise<Counts | null> {
  const settings = await readSettings(ctx);
  return (await ctx.demand?.read(ctx.clock.now(), settings).catch(() => null)) ?? null;
}

function pause({ clock, shutdown }: Context): Promise<void> {
  return clock.sleep(SECOND_MS, shutdown);
}
