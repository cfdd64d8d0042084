import type { Context } from "@/server/context";
import type { Driver } from "@/server/core/signals";
import { readSettings } from "@/server/settings/read";
import type { Settings } from "@/server/settings/schema";
import { budgetFor } from "./conversation/budget";
import { readDue } from "./due";
import type { Failure } from "./failure";
import { hasNothingToDecide } from "./fast-path";
import { pulseFact } from "./health";
import { type Hold, withAgentLease } from "./lease";
import { converse } from "./loop";
import { snapshotFact } from "./memory";
import { buildObservation } from "./observation";
import { openingOf } from "./opening";
import { cancelRunning, finishRun, skipRun, startRun } from "./run-record";
import { putMessagesBack, SCHEDULE, takeTriggers } from "./triggers";

/**
 * If a run fails in one of these ways before the model's first reply, the same request may work later.
 * (`limit` then means that the model did not answer in time.)
 */
const OUTAGES: Failure["code"][] = ["unavailable", "rate_limited", "key_refused", "no_credit", "limit"];

/** Runs the agent once if anything is due. Safe to call at any time, from any number of processes. */
export async function runAgent(ctx: Context, driver: Driver): Promise<void> {
  if (!ctx.llm || ctx.shutdown.aborted) return;
  const settings = await readSettings(ctx);
  if ((await readDue(ctx, settings)).at > ctx.clock.now()) return;
  await withAgentLease(ctx, settings.max_seconds_per_run, (hold) => runOnce(ctx, hold, settings, driver));
}

async function runOnce(ctx: Context, hold: Hold, settings: Settings, driver: Driver): Promise<void> {
  // Check again, since another process may have made the due run just before we took the lease.
  const due = await readDue(ctx, settings);
  if (due.at > ctx.clock.now()) return;

  const budget = budgetFor(settings.context_tokens);
  const observation = await buildObservation(ctx, settings);
  const run = await hold.write(async (tx) => {
    await cancelRunning(tx, "Its process ended.", { kept: true });
    const triggers = await takeTriggers(tx, budget.triggers);
    if (due.scheduled || triggers.length === 0) triggers.push(SCHEDULE);
    return startRun(tx, driver, triggers, observation);
  });

  if (
    hasNothingToDecide(run.triggers, observation, await snapshotFact.read(ctx), await pulseFact.read(ctx))
  ) {
    return hold.lastWrite((tx) => skipRun(tx, run, observation));
  }

  run.messages.push(await openingOf(ctx, run, budget.triggers));
  const ending = await converse(ctx, { actor: "agent", hold, run, settings, budget });
  await hold.lastWrite(async (tx) => {
    if (ending.failure && ctx.shutdown.aborted) {
      return cancelRunning(tx, "Fleetwarden was shut down.", { kept: true });
    }
    if (ending.failure && OUTAGES.includes(ending.failure.code) && run.messages.length === 1) {
      run.triggers = await putMessagesBack(tx, run.triggers, settings);
      run.messages = [await openingOf(tx, run, budget.triggers)];
    }
    await finishRun(tx, run, observation, ending);
  });
}
