import { truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import type { Action, Prisma, Trigger } from "@/server/db/types";
import type { Message } from "@/server/llm/types";
import { actionView } from "@/server/reports/actions";
import { isRefusal } from "@/server/tools/call";
import { idsOf, type RunTrigger } from "./triggers";

const MAX_LIST_CHARACTERS = 300;

/** The tools whose work the ledger does not record. */
const OUTSIDE_LEDGER = ["send_alert", "schedule_wake", "remember", "forget"];

/** Selects the requests that the gate admitted or put to the operator. */
export const TOOK_PLACE: Prisma.ActionWhereInput = { status: { notIn: ["refused", "observed"] } };

/** What failed and cancelled runs had done about some triggers. */
export interface EarlierTries {
  actions: Action[];
  wakes: Trigger[];
  /** A few words for each request to the gate, and for each alert, wake or note. */
  done: string[];
}

const NONE: EarlierTries = { actions: [], wakes: [], done: [] };

export async function readEarlierTries({ db }: Core, triggers: RunTrigger[]): Promise<EarlierTries> {
  const held = idsOf(triggers).map((id) => ({ triggers: { array_contains: [{ id }] } }));
  if (held.length === 0) return NONE;
  const runs = await db.agentRun.findMany({
    where: { status: { in: ["failed", "cancelled"] }, action: true, OR: held },
    select: { id: true, messages: true, startedAt: true, finishedAt: true },
    orderBy: { id: "asc" },
  });
  if (runs.length === 0) return NONE;

  const actions = await db.action.findMany({
    where: { runId: { in: runs.map(({ id }) => id) }, ...TOOK_PLACE },
    orderBy: { id: "asc" },
  });
  const during = runs.map(({ startedAt, finishedAt }) => ({
    raisedAt: { gte: startedAt, lte: finishedAt ?? startedAt },
  }));
  const requests = actions.map((action) => `${actionView(action).summary} (${action.status})`);
  return {
    actions,
    wakes: await db.trigger.findMany({ where: { kind: "wake", OR: during } }),
    done: [...requests, ...runs.flatMap((run) => deedsIn(run.messages as unknown as Message[]))],
  };
}

/** A call without a result was never reached, and is still to be made. */
function deedsIn(messages: Message[]): string[] {
  const succeeded = messages.flatMap((message) =>
    message.role === "tool" && !isRefusal(message.content) ? message.callId : [],
  );
  return messages
    .flatMap((message) => (message.role === "assistant" ? message.calls : []))
    .filter(({ id, name }) => OUTSIDE_LEDGER.includes(name) && succeeded.includes(id))
    .map((call) => truncate(`${call.name} ${call.arguments}`, 100));
}

/** What the model is told, so that it finishes the work and does not begin it again. */
export function describeTries({ done }: EarlierTries): string | null {
  if (done.length === 0) return null;
  return `An earlier run began on these triggers. Do not repeat what it did, ${done.length} in all: ${truncate(done.join(", "), MAX_LIST_CHARACTERS)}`;
}
