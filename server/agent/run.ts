import type { Context, Core } from "@/server/context";
import { after, MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { Driver } from "@/server/core/signals";
import { readSettings } from "@/server/settings/read";
import type { Settings } from "@/server/settings/schema";
import { type Budget, budgetFor } from "./context/budget";
import { readDue } from "./due";
import type { Failure } from "./failure";
import { hasNothingToDecide } from "./fast-path";
import { pulseFact } from "./health";
import { openingOf, triggersThatFit } from "./instructions";
import { type Hold, withAgentLease } from "./lease";
import { converse } from "./loop";
import { snapshotFact } from "./memory";
import { observe } from "./observe";
import { cancelRunning, dueTriggers, finishRun, idsOf, type Run, SCHEDULE, skipRun, startRun } from "./runs";

/** Before any reply, these say nothing about the request (`limit` is then a hang), so it may work later. */
const OUTAGES: Failure["code"][] = ["unavailable", "rate_limited", "key_refused", "no_credit", "limit"];

/** Runs the agent once if anything is due. Safe to call at any time, from any number of processes. */
export async function runAgent(ctx: Context, driver: Driver): Promise<void> {
  if (!ctx.llm || ctx.shutdown.aborted) return;
  const settings = await readSettings(ctx);
  if ((await readDue(ctx, settings)).at > ctx.clock.now()) return;
  await withAgentLease(ctx, settings.max_seconds_per_run, (hold) => runOnce(ctx, hold, settings, driver));
}

async function runOnce(ctx: Context, hold: Hold, settings: Settings, driver: Driver): Promise<void> {
  // Another process may have served the same need just before we took the lease.
  const due = await readDue(ctx, settings);
  if (due.at > ctx.clock.now()) return;

  const budget = budgetFor(settings.context_tokens);
  const observation = await observe(ctx, settings);
  const run = await hold.write(async (tx) => {
    await cancelRunning(tx, "Its process ended.", { kept: true });
    const waiting = triggersThatFit(await dueTriggers(tx), budget.triggers);
    return startRun(
      tx,
      driver,
      due.scheduled || waiting.length === 0 ? [...waiting, SCHEDULE] : waiting,
      observation,
    );
  });

  if (
    hasNothingToDecide(run.triggers, observation, await snapshotFact.read(ctx), await pulseFact.read(ctx))
  ) {
    return hold.lastWrite((tx) => skipRun(tx, run, observation));
  }

  run.messages.push(openingOf(run, budget.triggers));
  const ending = await converse(ctx, { hold, run, settings, budget });
  await hold.lastWrite(async (tx) => {
    if (ending.failure && ctx.shutdown.aborted) {
      return cancelRunning(tx, "Fleetwarden was shut down.", { kept: true });
    }
    if (ending.failure && OUTAGES.includes(ending.failure.code) && run.messages.length === 1) {
      await putMessagesBack(tx, run, settings, budget);
    }
    await finishRun(tx, run, observation, ending);
  });
}

/** The operator's messages always reach the model, so those that it never saw wait for it to come back. */
async function putMessagesBack(tx: Core, run: Run, settings: Settings, budget: Budget): Promise<void> {
  const messages = run.triggers.filter((trigger) => trigger.kind === "message");
  const { failures } = await pulseFact.read(tx);
  const delayMs = Math.min(
    10 * SECOND_MS * 2 ** failures,
    settings.agent_interval_seconds * SECOND_MS,
    5 * MINUTE_MS,
  );
  await tx.db.trigger.updateMany({
    where: { id: { in: idsOf(messages) } },
    data: { dueAt: after(tx.clock.now(), delayMs) },
  });
  run.triggers = run.triggers.filter((trigger) => !messages.includes(trigger));
  run.messages = [openingOf(run, budget.triggers)];
}
