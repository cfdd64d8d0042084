import type { Context } from "@/server/context";
import { isOperator } from "@/server/core/actor";
import { minutesSince } from "@/server/core/clock";
import { inPool } from "@/server/db/core";
import type { Diagnosis } from "@/server/db/types";
import { type DemandStatus, readDemand } from "@/server/demand/status";
import { noteSecretsOf } from "@/server/pools/rollout";
import { isUp } from "@/server/providers/status";
import { readSettings } from "@/server/settings/read";
import { collect } from "./evidence/collect";
import { measure } from "./evidence/measure";
import { type Report, report } from "./evidence/report";
import type { Evidence, Measures } from "./evidence/types";
import { latestDiagnoses } from "./latest";
import { ruleOn } from "./rules/all";
import type { Ruling } from "./rules/ruling";
import { consultSubAgent, type Opinion } from "./sub-agent";

/** The planner diagnoses a doubtful machine repeatedly, so the model is consulted only this often. */
const CONSULT_EVERY_MINUTES = 10;

export interface Examination extends Opinion {
  evidence: Evidence;
  report: Report;
  /** The host key that SSH was shown. */
  hostKey: string | null;
}

/** Collects the evidence, applies the rules and consults the sub-agent. It stores nothing. */
export async function examine(fleet: Context, request: Diagnosis): Promise<Examination> {
  const instance = await fleet.db.instance.findUniqueOrThrow({ where: { id: request.instanceId } });
  const ctx = inPool(fleet, instance.pool);
  const settings = await readSettings(ctx);
  await noteSecretsOf(ctx, instance);
  const previous = (await latestDiagnoses(ctx, [instance.id])).get(instance.id);

  const { hostKey, ...seen } = await collect(ctx, instance, settings, request.id);
  const evidence = measure(seen, (previous?.measures ?? null) as Measures | null);
  const ruled = unlessSourceDoubted(ruleOn(evidence), evidence, await readDemand(ctx, settings));
  const shown = report(evidence);
  const opinion = (await wantsOpinion(ctx, request, evidence, ruled))
    ? await consultSubAgent(ctx, evidence, shown, ruled, isOperator(request.requestedBy))
    : { ruling: ruled, explanation: null };
  return { ...opinion, evidence, report: shown, hostKey };
}

/** A machine that runs may be at work, and only missing from a reply that is frozen. */
function unlessSourceDoubted(ruled: Ruling, { instance }: Evidence, { doubted }: DemandStatus): Ruling {
  const restsOnSource =
    ruled.cause === "silent" || (ruled.cause === "startup_overdue" && !instance.supervised);
  if (!doubted || !isUp(instance) || !restsOnSource) return ruled;
  const summary = "The demand source seems frozen, so it cannot show whether this machine works.";
  return { ...ruled, finding: "unknown", cause: "source_frozen", summary };
}

async function wantsOpinion(
  ctx: Context,
  request: Diagnosis,
  evidence: Evidence,
  ruled: Ruling,
): Promise<boolean> {
  if (!ctx.llm || !evidence.instance.managed) return false;
  if (request.requestedBy !== "planner") return true;
  if (!ruled.open) return false;
  const last = await ctx.db.diagnosis.findFirst({
    where: { instanceId: request.instanceId, explanation: { not: null } },
    orderBy: { id: "desc" },
    select: { requestedAt: true },
  });
  return !last || minutesSince(last.requestedAt, evidence.now) >= CONSULT_EVERY_MINUTES;
}
