import { ledgerText } from "@/server/actions/ledger";
import type { ActionRequest, Answer, Refusal } from "@/server/actions/types";
import { agentIsScaling } from "@/server/agent/health";
import { explain } from "@/server/constraints/explain";
import { inFull } from "@/server/constraints/explanation";
import type { Constraint } from "@/server/constraints/types";
import { isCap } from "@/server/constraints/types";
import type { Context } from "@/server/context";
import type { Instance } from "@/server/db/types";
import { findOffers } from "@/server/market/offers";
import type { Books } from "@/server/money/budget";
import { readSpending } from "@/server/money/costs";
import { sum } from "@/server/planner/arithmetic";
import type { Plan } from "@/server/planner/types";
import { planFact, type StoredPlan } from "@/server/pools/stored-plan";
import type { Settings } from "@/server/settings/schema";
import { addsMachine, capToFit, findBinding } from "./binding";
import { type Draft, draftPlans, lastTriedMs } from "./draft";
import { type Allotment, type PoolDecision, type Round, shareOut } from "./share-out";

/** A pool's plan, and what came of it. */
export interface Scaling
  extends Omit<Plan, "decisions" | "limit">,
    Pick<Draft, "tick" | "rollout" | "books"> {
  decisions: PoolDecision[];
  /** What keeps the pool from what its work calls for. */
  constraint: Constraint | null;
  /** The agent is scaling, so the decisions are only advice. */
  advisory: boolean;
  /** The gate's answer to the first decision that it refused. */
  refusal: Refusal | null;
  /** It has asked for a rental, and the gate has not refused. */
  growing: boolean;
}

export interface FleetScaling {
  /** In the order in which the pools get the fleet's last dollars. */
  pools: Scaling[];
  /** The books of the whole fleet. Null with one pool, whose own books are the fleet's. */
  books: Books | null;
}

/** Plans for each pool, divides the fleet's caps among them, and takes the decisions to the gate. */
export async function scale(
  ctx: Context,
  pools: readonly Pick<Draft, "tick" | "rollout">[],
  settings: Settings,
): Promise<FleetScaling> {
  const spending = await readSpending(ctx);
  const drafts = await draftPlans(ctx, pools, spending);
  const advisory = await agentIsScaling(ctx, settings);
  const instances = drafts.flatMap((draft) => draft.books.instances);
  const books =
    drafts.length > 1 ? { settings, instances, spend: spending.fleet, now: ctx.clock.now() } : null;
  const early = books && !advisory ? await releaseSurplus(drafts) : new Map();
  const allotments = books
    ? await shareOut(ctx, drafts, books, { advisory, early })
    : drafts.map((draft) => ({ draft, decisions: draft.plan.decisions, shortfall: null }));

  const results: Result[] = [];
  for (const allotment of allotments) results.push(await carryOut(allotment, books, { advisory, early }));

  // What binds is found last, so that its figures count the machines that this tick has rented.
  const after: Instance[] = [];
  for (const { tick } of drafts) after.push(...(await tick.instances()));
  const fleet = books && { ...books, instances: after };
  const fleetOwedDollars = sum(drafts, ({ owedDollars }) => owedDollars);
  const scalings: Scaling[] = [];
  for (const result of results)
    scalings.push(toScaling(result, await findBinding({ ...result, fleet, fleetOwedDollars })));
  await refreshOffers(drafts);
  await planFact.writeAll(
    ctx,
    scalings.map((each) => [each.tick.picture.pool.name, toStored(each)]),
  );
  return { pools: scalings, books };
}

/** Surplus machines go before the caps are divided, so that no wanted machine goes for the room that they free. */
async function releaseSurplus(drafts: readonly Draft[]): Promise<Round["early"]> {
  const answers = new Map<PoolDecision, Answer | null>();
  for (const { tick, plan } of drafts) {
    for (const decision of plan.decisions.filter((each) => "cause" in each && each.cause === "surplus"))
      answers.set(decision, await tick.ask(toRequest(decision), decision.reason));
  }
  return answers;
}

/** An allotment once it has been to the gate. `answers` are those to the decisions that add a machine. */
type Result = Allotment & Pick<Scaling, "advisory" | "refusal" | "growing"> & { answers: Answer[] };

async function carryOut(
  allotment: Allotment,
  fleet: Books | null,
  { advisory, early }: Round,
): Promise<Result> {
  const { tick } = allotment.draft;
  const cap = await capToFit(allotment.draft, fleet);
  const decisions = allotment.decisions.map((each) =>
    cap && "cause" in each && each.cause === "cap"
      ? { ...each, reason: `${explain(cap).message} ${each.reason}` }
      : each,
  );
  const result: Result = { ...allotment, decisions, advisory, refusal: null, growing: false, answers: [] };
  for (const decision of tick.reading ? decisions : []) {
    if (advisory && !isHousekeeping(decision)) continue;
    const answer = early.has(decision)
      ? early.get(decision)
      : await tick.ask(toRequest(decision), decision.reason);
    if (answer?.outcome === "refused") result.refusal ??= answer;
    else result.growing ||= decision.kind === "rent";
    if (answer && addsMachine(decision)) result.answers.push(answer);
  }
  return result;
}

function toScaling(result: Result, constraint: Constraint | null): Scaling {
  const { decisions, advisory, refusal, growing } = result;
  const { tick, rollout, books, plan } = result.draft;
  const forced = decisions.find((each) => "cause" in each && ["cap", "priority"].includes(each.cause));
  const summary = forced?.reason.includes(plan.summary)
    ? forced.reason
    : [plan.summary, forced?.reason].filter(Boolean).join(" ");
  // The planner cannot tell whether its limit is the one that binds, so its warning gives way to the constraint.
  const warnings = plan.warnings.filter(({ code }) => code !== "target_unreachable");
  if (constraint && isCap(constraint) && !forced)
    warnings.push({ code: "target_unreachable", message: inFull(explain(constraint)) });
  return {
    ...plan,
    tick,
    rollout,
    books,
    decisions,
    constraint,
    advisory,
    summary,
    warnings,
    refusal,
    growing,
  };
}

/** Searches for one pool whose plan a fresh search could change. The pools take turns, as searches are seconds apart. */
async function refreshOffers(drafts: readonly Draft[]): Promise<void> {
  const [next] = drafts
    .filter(
      ({ plan, tick: { settings } }) =>
        plan.wantsOffers && settings.worker_image !== null && !settings.paused,
    )
    .sort((a, b) => lastTriedMs(a) - lastTriedMs(b));
  if (next) await findOffers(next.tick.ctx);
}

function toStored(scaling: Scaling): StoredPlan {
  const { decisions, wantedMachines, summary, warnings, estimates, advisory, tick } = scaling;
  const stored = { decisions, wantedMachines, summary, warnings, estimates, advisory };
  const constraint = scaling.constraint && explain(scaling.constraint);
  return {
    ...stored,
    // The words may quote vast.ai's.
    constraint: constraint && { ...constraint, message: ledgerText(tick.ctx, constraint.message) },
    atMs: scaling.books.now.getTime(),
    refusal: scaling.refusal?.message ?? null,
  };
}

/** Whether the planner carries out this decision even when the agent is in charge of scaling. */
function isHousekeeping(decision: PoolDecision): boolean {
  return "cause" in decision && (decision.cause === "cap" || decision.cause === "expired");
}

function toRequest(decision: PoolDecision): ActionRequest {
  if (decision.kind === "rent") {
    const { count, urgent, maxDollarsPerHour } = decision;
    return {
      kind: "rent",
      count,
      ...(urgent && { urgent }),
      ...(maxDollarsPerHour && { maxDollarsPerHour }),
    };
  }
  return {
    kind: decision.kind,
    instanceId: decision.machineId,
    ...("cause" in decision && { cause: decision.cause }),
  };
}
