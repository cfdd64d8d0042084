import { MINUTE_MS } from "@/server/core/clock";
import { counted, duration } from "@/server/core/format";
import { type Additions, additions } from "./additions";
import { sum } from "./arithmetic";
import { assess, type Outlook } from "./assessment";
import { brokenCap, fitCaps } from "./caps";
import { deadlineWarnings } from "./deadlines";
import { firstToGo } from "./first-to-go";
import { weighEarnings } from "./follows-capacity";
import { arrivalsPerHour } from "./futures";
import { grow, rentOne } from "./grow";
import { waitingJobs } from "./memory";
import { describeWork, firmNeeds, type Need, needForTarget } from "./need";
import { clearUnusable, releaseSurplus } from "./release";
import { poorestMachine, proposeReplacement, settle, trialUnderWay } from "./replace";
import { expireStopped } from "./stopping";
import { machineSource, type Source } from "./supply";
import type { Decision, Plan, Snapshot } from "./types";
import { gatherMinutes, urgency } from "./urgency";
import { tightestTargetMinutes } from "./work";

/**
 * Decides what to do with the fleet. It first fits the caps, then adds the machines that the work needs. Only when
 * none is needed does it release idle machines or replace costly ones.
 */
export function plan(snapshot: Snapshot): Plan {
  const assessment = assess(snapshot);
  const { experience, memory } = assessment;
  const { startupMinutes, jobsPerHour, dudRate } = experience;
  const overCaps = fitCaps(assessment);
  const result: Plan = {
    decisions: overCaps,
    wantedMachines: null,
    summary: overCaps[0]?.reason ?? "",
    warnings: [],
    estimates: { startupMinutes, jobsPerHour, dudRate, arrivalsPerHour: arrivalsPerHour(memory.arrivals) },
    firstToGo: firstToGo(assessment).map(({ id }) => id),
    urgency: 0,
    limit: brokenCap(assessment),
    wantsOffers: false,
    memory,
  };
  if (!snapshot.demand) {
    result.summary ||= `Demand or the instance list is unknown, so the ${counted(snapshot.machines.length, "machine")} will be left alone.`;
    return result;
  }

  const outlook: Outlook = { ...assessment, demand: snapshot.demand };
  const sources = outlook.serving.map((machine) => machineSource(machine, experience));
  result.urgency = urgency(outlook, sources);
  const next = additions(outlook);
  const firm = firmNeeds(outlook, sources, next);
  const gathering = firm.length + overCaps.length === 0 ? gatherMinutes(outlook) : null;
  if (gathering !== null) return { ...result, ...gather(outlook, gathering, snapshot.nowMs) };

  const request = needForTarget(outlook, sources, next);
  // The same machines meet every need, so the greatest decides.
  const [need] = [...firm, ...(request ? [request] : [])].sort((a, b) => b.count - a.count);
  result.wantedMachines = outlook.serving.length + (need?.count ?? 0);
  if (overCaps.length > 0) result.warnings = deadlineWarnings(outlook, sources);
  else Object.assign(result, need ? meet(need, outlook, sources, next) : economise(outlook, sources));
  return { ...result, memory: { ...result.memory, request } };
}

function gather(outlook: Outlook, minutes: number, nowMs: number): Partial<Plan> {
  const untilMs = Math.round(nowMs + minutes * MINUTE_MS);
  return {
    decisions: expireStopped(outlook),
    wantedMachines: 0,
    limit: { setting: "gather_work", value: true, untilMs },
    summary: `${describeWork(outlook)}, and a machine can be rented later and still meet the target.`,
    warnings: deadlineWarnings(outlook, []),
  };
}

function meet(need: Need, outlook: Outlook, sources: Source[], next: Additions): Partial<Plan> {
  const { decisions, added, limitedBy } = grow(outlook, next, need.count, need.reason);
  const warnings = deadlineWarnings(outlook, [...sources, ...added.map(({ source }) => source)]);
  // Every machine is wanted now, so none is to be replaced.
  const memory = { ...outlook.memory, replacement: null };
  if (!limitedBy) return { decisions, summary: need.reason, warnings, memory };

  const summary = `${need.reason} That takes at least ${counted(need.count, "more machine")}.`;
  return {
    decisions: [...decisions, ...clearUnusable(outlook, need.count - added.length)],
    summary,
    warnings: [...warnings, { code: "target_unreachable", message: summary }],
    limit: limitedBy,
    wantsOffers: limitedBy.setting === "max_dollars_per_hour" && sources.length === 0,
    memory,
  };
}

function economise(outlook: Outlook, sources: Source[]): Partial<Plan> {
  const { serving, offers } = outlook;
  const earnings = weighEarnings(outlook);
  const trial = trialUnderWay(outlook);
  const settled = trial && settle(trial, outlook);
  const surplus = settled
    ? { decisions: [settled], keptBecause: null }
    : releaseSurplus(outlook, earnings.earners, trial?.rival);

  const quiet = !trial && surplus.decisions.length === 0 && !outlook.demand.blocked;
  const poorest = quiet ? poorestMachine(outlook) : null;
  const proposal = poorest && !earnings.rentBecause ? proposeReplacement(poorest, outlook) : null;
  const rentBecause = quiet ? (earnings.rentBecause ?? proposal?.reason) : null;
  const rental = rentBecause && offers.length > 0 ? rentOne(outlook, rentBecause) : [];

  const decisions: Decision[] = [...surplus.decisions, ...rental, ...expireStopped(outlook)];
  return {
    decisions,
    wantedMachines: serving.length - surplus.decisions.length + rental.length,
    summary: decisions[0]?.reason ?? explainStaying(outlook, sources, surplus.keptBecause),
    warnings: deadlineWarnings(outlook, sources),
    wantsOffers: offers.length === 0 && Boolean(rentBecause ?? poorest),
    memory: {
      ...outlook.memory,
      replacement: trial ? outlook.memory.replacement : (rental.length > 0 && proposal?.replacement) || null,
      unprofitablePauseMinutes: earnings.pauseMinutes,
    },
  };
}

function explainStaying(outlook: Outlook, sources: Source[], keptBecause: string | null): string {
  const { demand, serving } = outlook;
  const work = `${counted(waitingJobs(demand), "job")} waiting and ${demand.running} running`;
  if (sources.length === 0 && demand.ownJobsPerHour === 0) return `${work}, so no machine is needed.`;
  if (demand.blocked) return `${work}, but idle workers leave them, so more machines would not help.`;
  const rate = Math.round(demand.ownJobsPerHour + sum(sources, (source) => source.jobsPerHour));
  const fleet = `${counted(serving.length, "machine")}${demand.ownJobsPerHour > 0 ? " and your own workers" : ""}`;
  const target = `the ${duration(tightestTargetMinutes(outlook))} target`;
  const verdict =
    urgency(outlook, sources) > 1
      ? `so some may miss ${target}, but one more machine now would cost more than it saves`
      : `enough for ${target}`;
  return `${work}; ${fleet} can do ${counted(rate, "job")} an hour, ${verdict}.${keptBecause ? ` ${keptBecause}` : ""}`;
}
