import { MINUTE_MS } from "@/server/core/clock";
import type { Harness } from "@/test/harness";
import type { Books } from "./books";

/** What the product's account may lack: it cannot see when a machine restarts unasked, or what it downloads twice. */
const UNCOUNTED = { share: 0.15, dollars: 2 };

/** What is still unsettled in the world. Once it has healed, this must empty. */
export function unsettledInWorld(books: Books): string[] {
  return [
    ...(books.jobsLeft > 0 ? [`${books.jobsLeft} jobs are not served`] : []),
    ...books.ours.map(({ id, phase }) => `instance ${id} (${phase}) still bills`),
    ...[...books.messages.unanswered].map((text) => `the model never answered "${text}"`),
  ];
}

/** What is left hanging in the product's own tables. */
export async function unsettledInProduct({ db, clock, ctx }: Harness): Promise<string[]> {
  const actions = await db.action.findMany({
    where: { status: { in: ["pending", "unconfirmed", "awaiting_approval"] } },
  });
  const records = await db.instance.findMany({ where: { managed: true, state: { not: "gone" } } });
  const diagnoses = await db.diagnosis.findMany({ where: { finishedAt: null } });
  const runs = await db.agentRun.findMany({ where: { status: "running" } });
  const longAgo = new Date(clock.now().getTime() - 5 * MINUTE_MS);
  // With no model nothing handles triggers, and they wait for one.
  const triggers = ctx.llm
    ? await db.trigger.findMany({ where: { runId: null, dueAt: { lt: longAgo } } })
    : [];
  return [
    ...actions.map(({ id, kind, status }) => `action ${id} (${kind}) is ${status}`),
    ...records.map(({ vastId, label, state }) => `the record of ${vastId ?? label} is ${state}`),
    ...diagnoses.map(({ id }) => `diagnosis ${id} is not finished`),
    ...runs.map(({ id }) => `run ${id} is still running`),
    ...triggers.map(({ id, kind }) => `trigger ${id} (${kind}) is not handled`),
  ];
}

/** Reports spending that the product failed to count, which would make the daily and monthly caps unreliable. */
export async function uncountedSpending({ db }: Harness, books: Books): Promise<string[]> {
  const { _sum } = await db.spend.aggregate({
    _sum: { working: true, idle: true, starting: true, stopped: true, downloads: true },
  });
  const counted = Object.values(_sum).reduce((sum: number, dollars) => sum + (dollars ?? 0), 0);
  const billed = books.dollarsBilled();
  if (counted >= billed * (1 - UNCOUNTED.share) - UNCOUNTED.dollars) return [];
  return [`vast.ai billed $${billed.toFixed(2)}, and the product counted $${counted.toFixed(2)}`];
}
