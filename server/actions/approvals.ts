import type { Context } from "@/server/context";
import type { Actor } from "@/server/core/actor";
import { Problem } from "@/server/core/errors";
import { type Core, inPool } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { type Action, MAX_INT } from "@/server/db/types";
import { raiseTrigger } from "@/server/triggers/raise";
import { decide, offersFor, type Petition } from "./gate";
import { amend, argsOf, conclude, ledgerText } from "./ledger";
import { silentUntil } from "./proposals";
import type { Answer } from "./types";

export interface Withdrawal {
  message: string;
  code: string | null;
}

async function actionWithId(core: Core, id: number): Promise<Action> {
  const action =
    Number.isInteger(id) && Math.abs(id) <= MAX_INT
      ? await core.db.action.findUnique({ where: { id } })
      : null;
  if (!action) throw new Problem(404, "no_such_action", `There is no action ${id}.`);
  return action;
}

async function awaiting(core: Core, id: number): Promise<Action> {
  const action = await actionWithId(core, id);
  const lapsed =
    action.status === "awaiting_approval" && (action.expiresAt ?? core.clock.now()) <= core.clock.now();
  if (action.status === "awaiting_approval" && !lapsed) return action;
  const why = action.status === "withdrawn" ? ` ${action.outcome}` : "";
  throw new Problem(
    409,
    "not_awaiting_approval",
    `Action ${id} no longer waits: it is ${lapsed ? "expired" : action.status}.${why}`,
  );
}

function petitionOf(action: Action): Petition {
  return {
    request: argsOf(action),
    asker: { actor: action.actor as Actor, reason: action.reason },
    mandate: { kind: "approval", parentId: action.id },
  };
}

function describe({ id, kind, vastId, actor }: Action): string {
  return `the ${actor}'s request ${id} (${kind}${vastId === null ? "" : ` ${vastId}`})`;
}

/** Takes the stored request through the gate again. A second approval of the same request is refused. */
export async function approve(ctx: Context, id: number, actor: Actor): Promise<Answer> {
  const asked = await awaiting(ctx, id);
  const offers = await offersFor(inPool(ctx, asked.pool), petitionOf(asked));
  return withFleetLock(ctx, async (tx) => {
    const action = await awaiting(tx, id);
    const answer = await decide(inPool(tx, action.pool), petitionOf(action), offers);
    // After a temporary refusal or a pause, the request keeps waiting so that it can be approved again.
    if (answer.outcome === "refused" && (answer.status === 503 || answer.code === "paused")) return answer;

    const status = answer.outcome === "admitted" ? "approved" : answer.outcome;
    const code = answer.outcome === "refused" ? answer.code : null;
    await amend(tx, id, { status, code, outcome: answer.message, decidedBy: actor });
    await raiseTrigger(tx, {
      kind: "approval",
      detail: `The operator approved ${describe(action)}. The gate: ${answer.message}`,
    });
    return answer;
  });
}

/** The id of the planner's proposal that has taken this one's place, or else its own. */
async function standingFor(tx: Core, id: number): Promise<number> {
  const { actor, status, fingerprint } = await actionWithId(tx, id);
  if (actor !== "planner" || status !== "withdrawn" || fingerprint === null) return id;
  return (await tx.db.action.findFirst({ where: { fingerprint, status: "awaiting_approval" } }))?.id ?? id;
}

export function reject(
  core: Core,
  id: number,
  actor: Actor,
  note?: string,
  orNewer = false,
): Promise<Action> {
  return withFleetLock(core, async (tx) => {
    const action = await awaiting(tx, orNewer ? await standingFor(tx, id) : id);
    const text = note?.trim() ? ledgerText(tx, note.trim()) : null;
    await raiseTrigger(tx, {
      kind: "approval",
      detail: `The operator rejected ${describe(action)}.${text ? ` Their note: ${text}` : ""}`,
    });
    tx.signals.nudge("reconcile");
    return amend(tx, action.id, { status: "rejected", decidedBy: actor, note: text });
  });
}

/** Lets the planner ask again at once. The request stays rejected in the ledger, with who undid that. */
export function undoRejection(core: Core, id: number, actor: Actor): Promise<Action> {
  return withFleetLock(core, async (tx) => {
    const until = silentUntil(await actionWithId(tx, id));
    if (!until || until <= tx.clock.now())
      throw new Problem(
        409,
        "not_silenced",
        `Action ${id} is no rejection that still holds the planner back.`,
      );
    tx.signals.nudge("reconcile");
    return amend(tx, id, { fingerprint: null, outcome: `The rejection was undone by ${actor}.` });
  });
}

/**
 * Ends the requests that have expired or whose instance is going, and returns the rest. It also withdraws each of the
 * planner's proposals for which `whyDropped` has a reason.
 */
export function sweepApprovals(
  core: Core,
  liveIds: ReadonlySet<number>,
  whyDropped: (proposal: Action) => Withdrawal | null,
): Promise<Action[]> {
  return withFleetLock(core, async (tx) => {
    const waiting: Action[] = [];
    for (const action of await tx.db.action.findMany({
      where: { status: "awaiting_approval" },
      orderBy: { id: "asc" },
    })) {
      const dropped = action.actor === "planner" ? whyDropped(action) : null;
      if (action.expiresAt !== null && action.expiresAt <= tx.clock.now()) {
        await conclude(tx, action.id, "expired", "Nobody answered in time.");
      } else if (action.instanceId !== null && !liveIds.has(action.instanceId)) {
        await conclude(tx, action.id, "withdrawn", "The instance is going anyway.");
      } else if (dropped) {
        await conclude(tx, action.id, "withdrawn", dropped.message, dropped.code);
      } else {
        waiting.push(action);
      }
    }
    return waiting;
  });
}
