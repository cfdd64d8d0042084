import { argsOf } from "@/server/actions/ledger";
import type { RentRequest } from "@/server/actions/types";
import { after, MINUTE_MS, msSince, SECOND_MS } from "@/server/core/clock";
import { counted } from "@/server/core/format";
import type { Core } from "@/server/db/core";
import type { Action } from "@/server/db/types";
import type { ToolCall } from "@/server/llm/types";
import { TOOK_PLACE } from "./earlier-tries";
import type { Run } from "./run-record";
import { isOrder } from "./triggers";

const NUMBER_WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

/** Matches "rent 2" and "launch two more machines", but not "rent 8 GPUs", whose number may mean anything. */
const ORDER = new RegExp(
  `\\b(?:rent|launch|add) (\\d{1,3}|${NUMBER_WORDS.join("|")})(?: more)?(?: (?:machine|instance|worker)s?\\b|[.,!]?$|[.,!]\\s)`,
  "gi",
);

/**
 * Refuses a call that would repeat what an earlier try at the same message or its wake did, since a model may ignore what
 * it is told. Returns null for any other call.
 */
export async function refuseRepeat(core: Core, call: ToolCall, run: Run): Promise<string | null> {
  if (!run.triggers.some(isOrder)) return null;
  const why = await whyRepeat(core, call, run);
  return why && `409 already_done: An earlier try at this message ${why}`;
}

async function whyRepeat(core: Core, call: ToolCall, run: Run): Promise<string | null> {
  const { count, vast_id, in_seconds } = JSON.parse(call.arguments);
  if (call.name === "launch_instance") return whyNotRent(core, count, run);
  if (call.name === "schedule_wake") return whyNotWake(core, in_seconds, run);
  const same = run.earlier.actions.find(({ kind, vastId }) => kind !== "rent" && vastId === vast_id);
  return call.name === "reboot_instance" && same
    ? `acted on that machine, as action ${same.id} (${same.status}). Tell the operator.`
    : null;
}

/** A retry may rent the rest of the number that the message plainly names. Without one, it may rent nothing. */
async function whyNotRent({ db }: Core, count: number, run: Run): Promise<string | null> {
  const earlier = machinesIn(run.earlier.actions);
  if (earlier === 0) return null;
  const since = machinesIn(await db.action.findMany({ where: { runId: run.id, ...TOOK_PLACE } }));
  const message = run.triggers.find(isOrder)?.detail ?? "";
  const left = machinesOrdered(message) - earlier - since;
  if (count <= left) return null;
  const next = left > 0 ? `Rent only the other ${left}.` : "Tell the operator, who can ask for more.";
  return `asked for ${counted(earlier, "machine")}. ${next}`;
}

function machinesIn(actions: Action[]): number {
  const rentals = actions.filter(({ kind }) => kind === "rent");
  return rentals.reduce((sum, action) => sum + argsOf<RentRequest>(action).count, 0);
}

/** Gives 0 unless the message holds exactly one order with a number. */
export function machinesOrdered(message: string): number {
  const [order, another] = message.matchAll(ORDER);
  if (!order?.[1] || another) return 0;
  return Number(order[1]) || NUMBER_WORDS.indexOf(order[1].toLowerCase()) + 1;
}

/** The same wake has either the same due time ("at five") or the same delay ("in an hour") as before. */
function whyNotWake({ clock }: Core, inSeconds: number, run: Run): string | null {
  const delayMs = inSeconds * SECOND_MS;
  const same = run.earlier.wakes.find(
    ({ raisedAt, dueAt }) =>
      after(clock.now(), delayMs + MINUTE_MS) >= dueAt && delayMs <= msSince(raisedAt, dueAt) + MINUTE_MS,
  );
  return same ? `set that wake, for ${same.dueAt.toISOString()}.` : null;
}
