import type { Withdrawal } from "@/server/actions/approvals";
import { argsOf } from "@/server/actions/ledger";
import type { DrainArgs } from "@/server/actions/types";
import { explain } from "@/server/constraints/explain";
import { inFull } from "@/server/constraints/explanation";
import type { Constraint } from "@/server/constraints/types";
import type { Action } from "@/server/db/types";
import type { Scaling } from "./scale";

/** Why a proposal of the planner's no longer stands after this tick, or null if it does. */
export function whyDropped(proposal: Action, { tick, constraint, advisory }: Scaling): Withdrawal | null {
  if (tick.picture.pool.deleting) return { message: "The pool is being deleted.", code: "pool_deleting" };
  // Only a tick that had good readings and made all of its requests shows what is still wanted.
  if (!tick.reading || !tick.complete) return null;
  if (tick.answers.some(({ actions }) => actions.some(({ id }) => id === proposal.id))) return null;

  // A release that is admitted may begin as a drain.
  const isAlike = (action: Action): boolean =>
    (argsOf<DrainArgs>(action).next ?? action.kind) === proposal.kind &&
    (proposal.kind === "rent" || action.instanceId === proposal.instanceId);
  const answer = tick.answers.findLast(({ actions }) => actions.some(isAlike));
  if (answer?.outcome === "admitted")
    return { message: `It no longer needs approval. ${answer.message}`, code: null };
  if (answer) return { message: answer.message, code: answer.actions[0]?.code ?? null };

  if (tick.settings.paused) return because({ kind: "paused" });
  if (advisory) return because({ kind: "agent_scaling" });
  const grows = proposal.kind === "rent" || proposal.kind === "start";
  const binds = grows && constraint && constraint.kind !== "unproven_launch";
  return binds ? because(constraint) : { message: "The need has passed.", code: null };
}

function because(constraint: Constraint): Withdrawal {
  return { message: inFull(explain(constraint)), code: constraint.kind };
}
