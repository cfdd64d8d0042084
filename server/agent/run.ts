import type { Context } from "@/server/context";
import type { Driver } from "@/server/core/signals";
import { readSettings } from "@/server/settings/read";
import type { Settings } from "@/server/settings/schema";
import { budgetFor } from "./conversation/budget";
import { readDue } from "./due";
import { hasNothingToDecide } from "./fast-path";
import { pulseFact } from "./health";
import { type Hold, withAgentLease } from "./lease";
import { converse } from "./loop";
import { snapshotFact } from "./memory";
import { buildObservation } from "./observation";
import { openingOf } from "./opening";
import { isOutage, retryMessages, retryNow } from "./retry";
import { cancelRunning, finishRun, skipRun, startRun } from "./run-record";
import { SCHEDULE, takeTriggers } from "./triggers";

/** Runs the agent once if anything is due, and returns the run's id. Safe to call at any time, from any process. */
export async function runAgent(ctx: Context, driver: Driver): Promise<number | undefined> {
  if (!ctx.llm || ctx.shutdown.aborted) return;
  const settings = await readSettings(ctx);
  if ((await readDue(ctx, settings)).at > ctx.clock.now()) return;
  return withAgentLease(ctx, settings.max_seconds_per_run, (hold) => runOnce(ctx, hold, settings, driver));
}

async function runOnce(
  ctx: Context,
  hold: Hold,
  settings: Settings,
  driver: Driver,
): Promise<number | undefined> {
  // Check again, since another process may have made the due run just before we took the lease.
  const due = await readDue(ctx, settings);
  if (due.at > ctx.clock.now()) return;

  const budget = budgetFor(settings.context_tokens);
  const observation = await buildObservation(ctx, settings);
  const run = await hold.write(async (tx) => {
    await cancelRunning(tx, "Its process ended.", { kept: true });
    const { triggers, alone } = await takeTriggers(tx, budget.triggers);
    if ((due.scheduled && !alone) || triggers.length === 0) triggers.push(SCHEDULE);
    return startRun(tx, driver, triggers, observation);
  });

  if (
    hasNothingToDecide(run.triggers, observation, await snapshotFact.read(ctx), await pulseFact.read(ctx))
  ) {
    await hold.lastWrite((tx) => skipRun(tx, run, observation));
    return run.id;
  }

  run.messages.push(await openingOf(ctx, run, budget.triggers));
  const ending = await converse(ctx, { actor: "agent", hold, run, settings, budget });
  const { failure } = ending;
  const outage = failure !== undefined && (await isOutage(ctx, hold, run, failure));
  await hold.lastWrite(async (tx) => {
    if (failure && ctx.shutdown.aborted)
      return cancelRunning(tx, "Fleetwarden was shut down.", { kept: true });
    await finishRun(tx, run, observation, ending);
    // A run that ends well shows that any outage is over.
    await (failure ? retryMessages(tx, run, outage, settings) : retryNow(tx, { alone: false }));
  });
  return run.id;
}
