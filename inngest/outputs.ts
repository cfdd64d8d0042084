import { readRun } from "@/server/agent/timeline";
import type { Context } from "@/server/context";
import type { QueueName } from "@/server/jobs/work";

/**
 * What a function's run shows in Inngest's dashboard: what it was for, and what came of it. Inngest stores this,
 * so it holds only ids, numbers and our own codes, and never a sentence that a person, a host or a model wrote.
 */
export type Output = Record<string, unknown>;

const NOTHING_DUE: Output = { status: "nothing_due" };

/** Leaves out a token's name, or whatever else follows the code. */
function codeOf(text: string): string | undefined {
  return text.split(":")[0];
}

async function actionOutput({ db }: Context, id: number): Promise<Output> {
  const action = await db.action.findUnique({ where: { id } });
  if (!action) return NOTHING_DUE;
  const { kind, pool, status, code, attempts } = action;
  return {
    action: id,
    kind,
    pool,
    vast_id: action.vastId,
    requested_by: codeOf(action.actor),
    dollars_per_hour: action.dollarsPerHour,
    status,
    code,
    attempts,
  };
}

async function diagnosisOutput({ db }: Context, id: number): Promise<Output> {
  const diagnosis = await db.diagnosis.findUnique({ where: { id }, omit: { evidence: true } });
  if (!diagnosis) return NOTHING_DUE;
  const instance = await db.instance.findUnique({ where: { id: diagnosis.instanceId } });
  const { suspicion, finding, cause, reachable } = diagnosis;
  return {
    diagnosis: id,
    pool: instance?.pool ?? null,
    vast_id: instance?.vastId ?? null,
    requested_by: codeOf(diagnosis.requestedBy),
    suspicion,
    finding,
    cause,
    reachable,
  };
}

async function agentOutput(ctx: Context, id: number): Promise<Output> {
  if (id === 0) return NOTHING_DUE;
  const { triggers, status, verdict, turns, tokens } = await readRun(ctx, id);
  const select = { id: true, kind: true, status: true };
  return {
    run: id,
    triggers: Object.fromEntries(
      triggers.map(({ kind }) => [kind, triggers.filter((each) => each.kind === kind).length]),
    ),
    status,
    verdict,
    tool_calls: turns.flatMap(({ calls }) => calls).length,
    requests: await ctx.db.action.findMany({ where: { runId: id }, select }),
    tokens,
  };
}

export const OUTPUTS: Record<QueueName, (ctx: Context, id: number) => Promise<Output>> = {
  action: actionOutput,
  diagnosis: diagnosisOutput,
  agent: agentOutput,
};
