import type { Explanation } from "@/server/constraints/explanation";
import { counted, dollars, duration } from "@/server/core/format";
import type { MissedTarget } from "@/server/pools/wait-target";
import type { DemandReport } from "./demand";

export interface HeadlineInput {
  demand: Pick<DemandReport, "pending" | "running" | "alive_workers" | "workers_dead" | "stale" | "error">;
  missedTarget: MissedTarget | null;
  listingFailed: boolean;
  /** One entry for each starting machine that is still expected. It is negative once the machine is late. */
  minutesUntilDue: number[];
  /** Ready machines whose workers the queue has stopped hearing from. */
  silentMachines: number;
  /** How many machines we manage, in any state. */
  machines: number;
  dollarsPerHour: number;
  constraint: Pick<Explanation, "kind" | "summary"> | null;
}

export interface Headline {
  tone: "good" | "info" | "warn" | "bad" | "neutral";
  text: string;
}

function jobsWait(count: number): string {
  return counted(count, "job waits", "jobs wait");
}

function starting({ minutesUntilDue }: HeadlineInput): string {
  const first = Math.min(...minutesUntilDue);
  const when = first > 0 ? `in ${duration(Math.max(first, 1 / 60))}` : "any moment";
  const machines = counted(minutesUntilDue.length, "machine is", "machines are");
  return `${machines} starting, ${minutesUntilDue.length > 1 ? "first " : ""}due ${when}`;
}

/** Words the headline for jobs that wait with no worker. It tells a cold start from a dead fleet. */
function unserved(input: HeadlineInput, pending: number): Headline {
  const isStarting = input.minutesUntilDue.length > 0;
  const next = isStarting ? starting(input) : input.constraint?.summary;
  if (input.silentMachines > 0) {
    const silent = counted(input.silentMachines, "worker has", "workers have");
    return { tone: "bad", text: `${jobsWait(pending)} and ${silent} gone silent${next ? `; ${next}` : ""}.` };
  }
  if (isStarting) return { tone: "info", text: `${jobsWait(pending)}; ${next}.` };
  const text = `${jobsWait(pending)} with no worker, and ${next ?? "no machine is starting"}.`;
  if (input.constraint?.kind === "gather_work") return { tone: "info", text };
  return { tone: next ? "warn" : "bad", text };
}

function served(input: HeadlineInput, pending: number): Headline {
  const { alive_workers, running } = input.demand;
  const more = input.minutesUntilDue.length > 0 ? `; ${starting(input)}` : "";
  if (input.missedTarget) {
    const { waitedMinutes, targetMinutes } = input.missedTarget;
    const late = `one for ${duration(waitedMinutes)}, past its target of ${duration(targetMinutes)}`;
    const why = input.constraint ? `; ${input.constraint.summary}` : "";
    return { tone: "warn", text: `${jobsWait(pending)}, ${late}${more || why}.` };
  }
  const workers = counted(alive_workers ?? 0, "worker is", "workers are");
  const queue = pending > 0 ? jobsWait(pending) : "no job waits";
  // Workers may be alive but idle, or the source may not count running jobs, so do not claim that work is
  // done.
  if (!running) return { tone: "info", text: `${workers} alive, and ${queue}${more}.` };
  return {
    tone: "good",
    text: `Work is being served: ${counted(running, "job is", "jobs are")} running and ${queue}${more}.`,
  };
}

function quiet(input: HeadlineInput): Headline {
  if (input.machines === 0) return { tone: "good", text: "No job waits, and nothing is rented." };
  if (input.minutesUntilDue.length > 0) return { tone: "good", text: `No job waits; ${starting(input)}.` };
  const cost = `${counted(input.machines, "machine costs", "machines cost")} ${dollars(input.dollarsPerHour)} an hour`;
  return { tone: "good", text: `No job waits; ${cost}.` };
}

/** One sentence on how things stand. */
export function headline(input: HeadlineInput): Headline {
  const { pending, running, workers_dead, stale, error } = input.demand;
  if (stale || pending === null) {
    if (error === null) return { tone: "neutral", text: "Waiting for the first reading of the queue." };
    return { tone: "warn", text: "The queue cannot be read, so the fleet is held as it is." };
  }
  if (input.listingFailed) {
    const text = `${jobsWait(pending)}, but vast.ai's instance list cannot be read, so the fleet is held as it is.`;
    return { tone: "warn", text };
  }
  if (workers_dead) return unserved(input, pending);
  return pending > 0 || running ? served(input, pending) : quiet(input);
}

const GRAVEST_FIRST: Headline["tone"][] = ["bad", "warn", "neutral", "info", "good"];

/** One sentence on several pools: that of the one that is worst off. */
export function fleetHeadline(pools: { name: string; headline: Headline }[]): Headline {
  const gravity = (pool: { headline: Headline }): number => GRAVEST_FIRST.indexOf(pool.headline.tone);
  const [worst, ...others] = pools.toSorted((a, b) => gravity(a) - gravity(b));
  if (worst && others.length === 0) return worst.headline;
  if (!worst || worst.headline.tone === "good") {
    return { tone: "good", text: `Each of the ${pools.length} pools is being served, or has no work.` };
  }
  const { tone, text } = worst.headline;
  const troubled = others.filter(({ headline }) => ["bad", "warn"].includes(headline.tone)).length;
  const more = troubled > 0 ? ` ${counted(troubled, "more pool needs", "more pools need")} a look.` : "";
  return { tone, text: `Pool ${worst.name}: ${text}${more}` };
}
