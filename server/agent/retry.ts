import type { Context } from "@/server/context";
import { after, MINUTE_MS, msSince, SECOND_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { askModel } from "@/server/llm/ask";
import type { Settings } from "@/server/settings/schema";
import type { Failure } from "./failure";
import type { Hold } from "./lease";
import type { Run } from "./run-record";
import { FAILURES_BEFORE_ALERT, idsOf, isMessage, WAITING_MESSAGE } from "./triggers";

const FIRST_WAIT_MS = 10 * SECOND_MS;

/** A try during an outage costs nothing, but one at a message that the model cannot finish costs a whole run. */
const MAX_WAIT_MS = { outage: 5 * MINUTE_MS, alone: 30 * MINUTE_MS };

/** Failures that no message can cause. */
const OF_THE_ACCOUNT: Failure["code"][] = ["rate_limited", "key_refused", "no_credit", "daily_limit"];

/**
 * True if a run failed because the model answers nobody. Its messages then keep their place in line. Otherwise
 * each is tried alone, so that one that always fails takes nothing else down with it.
 */
export async function isOutage(ctx: Context, hold: Hold, run: Run, failure: Failure): Promise<boolean> {
  if (!run.triggers.some(isMessage)) return false;
  if (run.messages.length > 1 || hold.signal.aborted) return false;
  if (OF_THE_ACCOUNT.includes(failure.code)) return true;

  const inLine = await ctx.db.trigger.findMany({
    where: { ...WAITING_MESSAGE, alone: false },
    select: { id: true, failures: true },
  });
  const tried = inLine.find(({ id }) => idsOf(run.triggers).includes(id));
  if (!tried) return false;
  // Finding out takes a request, which is not worth making at the first failures of a single message.
  if (inLine.length === 1 && tried.failures + 1 < FAILURES_BEFORE_ALERT) return true;
  return askModel(ctx, "doctor", {
    system: "This is a connection test.",
    messages: [{ role: "user", content: 'Say "done".' }],
    signal: hold.signal,
    timeoutMs: msSince(ctx.clock.now(), hold.deadline),
  }).then(
    () => false,
    () => true,
  );
}

/** Sets the next try at each message of a failed run. The wait doubles with every failure. */
export async function retryMessages(
  tx: Core,
  run: Run,
  outage: boolean,
  settings: Pick<Settings, "agent_interval_seconds">,
): Promise<void> {
  const ids = idsOf(run.triggers.filter(isMessage));
  if (ids.length === 0) return;
  const maxWaitMs = outage
    ? Math.min(MAX_WAIT_MS.outage, settings.agent_interval_seconds * SECOND_MS)
    : MAX_WAIT_MS.alone;

  for (const { id, failures } of await tx.db.trigger.findMany({ where: { id: { in: ids } } })) {
    const now = tx.clock.now();
    const dueAt = after(now, Math.min(FIRST_WAIT_MS * 2 ** failures, maxWaitMs));
    const data = { dueAt, failures: failures + 1, ...(!outage && { alone: true }) };
    await tx.db.trigger.updateMany({ where: { id }, data });
    if (!outage) continue;
    // The rest of the line waits too, or it would start the same run again at once.
    const behind = { ...WAITING_MESSAGE, alone: false, id: { notIn: ids }, dueAt: { lte: run.startedAt } };
    await tx.db.trigger.updateMany({ where: behind, data: { dueAt } });
  }
}

/** Makes waiting messages due at once, when what held them may have been cured. */
export async function retryNow(core: Core, only: { alone?: boolean } = {}): Promise<void> {
  const now = core.clock.now();
  await core.db.trigger.updateMany({
    where: { ...WAITING_MESSAGE, ...only, dueAt: { gt: now } },
    data: { dueAt: now },
  });
}
