import type { ActionRequest, Refusal } from "@/server/actions/types";
import { agentIsScaling } from "@/server/agent/health";
import type { Context } from "@/server/context";
import { findOffers } from "@/server/market/offers";
import type { Books } from "@/server/money/budget";
import { readSpending } from "@/server/money/costs";
import type { Decision, Plan } from "@/server/planner/types";
import { type HeldBack, planFact, type StoredPlan } from "@/server/pools/stored-plan";
import type { Settings } from "@/server/settings/schema";
import { type Draft, draftPlans, lastTriedMs } from "./draft";
import { type Allotment, type PoolDecision, shareOut } from "./share-out";

/** A pool's plan, and what came of it. */
export interface Scaling extends Omit<Plan, "decisions">, Pick<Draft, "tick" | "rollout" | "books"> {
  decisions: PoolDecision[];
  heldBack: HeldBack | null;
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
  const allotments = books
    ? await shareOut(ctx, drafts, books, advisory)
    : drafts.map((draft) => ({ draft, decisions: draft.plan.decisions, heldBack: null }));

  const scalings: Scaling[] = [];
  for (const allotment of allotments) scalings.push(await carryOut(allotment, advisory));
  await refreshOffers(drafts);
  await planFact.writeAll(
    ctx,
    scalings.map((each) => [each.tick.picture.pool.name, toStored(each, advisory)]),
  );
  return { pools: scalings, books };
}

async function carryOut({ draft, decisions, heldBack }: Allotment, advisory: boolean): Promise<Scaling> {
  const { tick, rollout, books, plan } = draft;
  let refusal: Refusal | null = null;
  let growing = false;
  for (const decision of tick.reading ? decisions : []) {
    if (advisory && !isHousekeeping(decision)) continue;
    const answer = await tick.ask(toRequest(decision), decision.reason);
    if (answer?.outcome === "refused") refusal ??= answer;
    else growing ||= decision.kind === "rent";
  }
  const given = decisions.find((each) => "cause" in each && !plan.decisions.includes(each as Decision));
  const summary = [plan.summary, given?.reason, heldBack?.message].filter(Boolean).join(" ");
  const warnings = plan.warnings.filter(({ code }) => !heldBack || code !== "target_unreachable");
  if (heldBack && !heldBack.makingRoom)
    warnings.push({ code: "target_unreachable", message: heldBack.message });
  return { ...plan, tick, rollout, books, decisions, heldBack, summary, warnings, refusal, growing };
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

function toStored(scaling: Scaling, advisory: boolean): StoredPlan {
  const { decisions, wantedMachines, summary, warnings, estimates, limit, heldBack, books, refusal } =
    scaling;
  const stored = { decisions, wantedMachines, summary, warnings, estimates, limit, heldBack, advisory };
  return { ...stored, atMs: books.now.getTime(), refusal: refusal?.message ?? null };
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
