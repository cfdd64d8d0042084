import { truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import type { Action } from "@/server/db/types";
import type { Message, ToolCall } from "@/server/llm/types";
import { pairCalls } from "@/server/llm/wire";
import { actionView } from "@/server/reports/actions";
import { isRefusal } from "@/server/tools/call";
import { idsOf, isMessage, type RunTrigger } from "./triggers";

const MAX_LIST_CHARACTERS = 300;

/** The tools whose work the ledger does not record. */
const OUTSIDE_LEDGER = ["send_alert", "schedule_wake", "remember", "forget"];

/** What failed and cancelled runs had done about some triggers. */
export interface EarlierTries {
  actions: Action[];
  /** A few words for each request to the gate, and for each alert, wake or note. */
  done: string[];
}

export async function readEarlierTries({ db }: Core, triggers: RunTrigger[]): Promise<EarlierTries> {
  const held = idsOf(triggers).map((id) => ({ triggers: { array_contains: [{ id }] } }));
  if (held.length === 0) return { actions: [], done: [] };
  const runs = await db.agentRun.findMany({
    where: { status: { in: ["failed", "cancelled"] }, action: true, OR: held },
    select: { id: true, messages: true },
    orderBy: { id: "asc" },
  });
  if (runs.length === 0) return { actions: [], done: [] };

  const actions = await db.action.findMany({
    where: { runId: { in: runs.map(({ id }) => id) }, status: { notIn: ["refused", "observed"] } },
    orderBy: { id: "asc" },
  });
  const requests = actions.map((action) => `${actionView(action).summary} (${action.status})`);
  return {
    actions,
    done: [...requests, ...runs.flatMap((run) => deedsIn(run.messages as unknown as Message[]))],
  };
}

function deedsIn(messages: Message[]): string[] {
  const refused = pairCalls(messages).flatMap((message) =>
    message.role === "tool" && isRefusal(message.content) ? message.callId : [],
  );
  return messages
    .flatMap((message) => (message.role === "assistant" ? message.calls : []))
    .filter(({ id, name }) => OUTSIDE_LEDGER.includes(name) && !refused.includes(id))
    .map((call) => truncate(`${call.name} ${call.arguments}`, 100));
}

/** What the model is told, so that it finishes the work and does not begin it again. */
export function describeTries({ done }: EarlierTries): string | null {
  if (done.length === 0) return null;
  return `An earlier run began on these triggers. Do not repeat what it did, ${done.length} in all: ${truncate(done.join(", "), MAX_LIST_CHARACTERS)}`;
}

/**
 * Refuses a call that would repeat what an earlier try at the same message did, since a model may ignore what
 * it is told. Any further rental counts as a repeat: only the operator knows how many were meant.
 */
export function refuseRepeat(
  call: ToolCall,
  triggers: RunTrigger[],
  { actions }: EarlierTries,
): string | null {
  if (!triggers.some(isMessage)) return null;
  const { vast_id } = JSON.parse(call.arguments);
  const repeated = actions.filter(({ kind, vastId }) => {
    if (call.name === "launch_instance") return kind === "rent";
    return call.name === "reboot_instance" && kind !== "rent" && vastId === vast_id;
  });
  if (repeated.length === 0) return null;
  const list = truncate(
    repeated.map(({ id, status }) => `${id} (${status})`).join(", "),
    MAX_LIST_CHARACTERS,
  );
  return `409 already_done: An earlier try at this message asked for that, as action ${list}. Tell the operator, who can ask for more.`;
}
