import type { Context } from "@/server/context";
import { after, MINUTE_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { Diagnosis } from "@/server/db/types";
import { diagnoseNow } from "@/server/diagnosis/diagnose";
import type { Scenario } from "./scenario";
import { SCENARIOS } from "./scenarios";
import { type SshState, stage } from "./staged";

const BROKEN_SSH: readonly SshState[] = ["refused", "hangs", "key_refused", "key_changed"];

/** `condemned` is a sound machine found `failed`; `missed` is a failure found sound, or failed for a wrong cause. */
export type Mark = "right" | "undecided" | "condemned" | "missed";

export interface Result {
  scenario: Scenario;
  withSsh: boolean;
  diagnosis: Diagnosis;
  mark: Mark;
}

function isFailure({ truth }: Scenario): boolean {
  return truth !== "healthy" && truth !== "starting";
}

/** Runs the real diagnosis on every scenario, with SSH and without. `outside` may bring a model. */
export async function runScenarios(
  core: Core,
  outside: Partial<Pick<Context, "llm">> = {},
): Promise<Result[]> {
  const results: Result[] = [];
  for (const [index, scenario] of SCENARIOS.entries()) {
    for (const ssh of ["ok", BROKEN_SSH[index % BROKEN_SSH.length] ?? "refused"] as const) {
      const { ctx, instance } = await stage(core, scenario, ssh);
      if (scenario.earlierLookMinutes) {
        const then = after(ctx.clock.now(), -scenario.earlierLookMinutes * MINUTE_MS);
        await diagnoseNow({ ...ctx, clock: { ...ctx.clock, now: () => then } }, instance.id, "planner");
      }
      const diagnosis = await diagnoseNow({ ...ctx, ...outside }, instance.id, "operator");
      results.push({ scenario, withSsh: ssh === "ok", diagnosis, mark: markOf(scenario, diagnosis) });
    }
  }
  return results;
}

function markOf(scenario: Scenario, { finding, cause }: Diagnosis): Mark {
  if (!isFailure(scenario)) {
    if (finding === scenario.truth) return "right";
    return finding === "failed" ? "condemned" : "undecided";
  }
  // A finding by the model names no cause, so it counts as right if it notices the failure.
  const named = cause === scenario.truth || cause === "model_reading";
  if (named && (finding === "failed" || finding === "degraded")) return "right";
  return finding === "unknown" || finding === "degraded" ? "undecided" : "missed";
}

export function tally(
  results: Result[],
  group: { failures: boolean; withSsh: boolean },
): Record<Mark | "all", number> {
  const own = results.filter(
    ({ scenario, withSsh }) => isFailure(scenario) === group.failures && withSsh === group.withSsh,
  );
  const count = (mark: Mark): number => own.filter((result) => result.mark === mark).length;
  return {
    all: own.length,
    right: count("right"),
    undecided: count("undecided"),
    condemned: count("condemned"),
    missed: count("missed"),
  };
}
