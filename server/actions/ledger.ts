import { after, HOUR_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { Action, ActionStatus, Prisma } from "@/server/db/types";
import { fleetDollarsPerHour } from "@/server/money/costs";
import type { Case } from "./case";
import type { ActionRequest } from "./types";

/** Admitted, and not yet over. */
export const OPEN: ActionStatus[] = ["pending", "unconfirmed"];

const MAX_TEXT_CHARACTERS = 1_000;

export type Entry = Prisma.ActionCreateInput;

export function ledgerText(core: Core, text: string): string {
  return core.secrets.clean(text, MAX_TEXT_CHARACTERS);
}

/** The request that a ledger row was made from. */
export function argsOf<T extends ActionRequest = ActionRequest>(action: Pick<Action, "args">): T {
  return action.args as unknown as T;
}

/** What the gate knew, in the words of the API. */
function evidenceOf({
  situation: { demand, instances, spend },
  target,
  offer,
}: Case): Prisma.InputJsonObject {
  const diagnosis = target?.diagnoses[0];
  return {
    pending: demand.reading?.pending ?? null,
    running: demand.reading?.running ?? null,
    demand_stale: demand.stale,
    fleet_instances: instances.length,
    fleet_dollars_per_hour: fleetDollarsPerHour(instances),
    spent_today: Math.round(spend.todayDollars * 100) / 100,
    ...(target && { instance_state: target.instance.state, jobs_held: target.instance.jobsHeld }),
    ...(diagnosis && {
      finding: diagnosis.finding,
      diagnosis: diagnosis.summary,
      diagnosed_at: diagnosis.finishedAt?.toISOString() ?? null,
    }),
    ...(offer && { offer_id: offer.id, host_id: offer.hostId, gpu: `${offer.gpuCount} × ${offer.gpuName}` }),
  };
}

/** A case as a row, before its outcome is known. */
export function entryFor(tx: Core, subject: Case, status: ActionStatus): Entry {
  const { request, asker, mandate, target, situation } = subject;
  return {
    kind: request.kind,
    status,
    actor: asker.actor,
    reason: ledgerText(tx, asker.reason),
    args: { ...request },
    evidence: evidenceOf(subject),
    instanceId: target?.instance.id ?? null,
    vastId: target?.instance.vastId ?? null,
    runId: asker.runId ?? null,
    parentId: mandate?.parentId ?? null,
    createdAt: situation.now,
    updatedAt: situation.now,
  };
}

export async function record(tx: Core, entry: Entry): Promise<Action> {
  tx.signals.changed();
  return tx.db.action.create({ data: entry });
}

export async function amend(tx: Core, id: number, data: Prisma.ActionUpdateInput): Promise<Action> {
  tx.signals.changed();
  return tx.db.action.update({ where: { id }, data: { ...data, updatedAt: tx.clock.now() } });
}

/** Ends an action. */
export function conclude(
  tx: Core,
  id: number,
  status: ActionStatus,
  outcome: string,
  code: string | null = null,
): Promise<Action> {
  return amend(tx, id, { status, code, outcome: ledgerText(tx, outcome), dueAt: null });
}

/** Records a request that changed nothing. Its repeats within an hour are counted on the same row (rule 1). */
export async function recordRepeatable(tx: Core, entry: Entry): Promise<Action> {
  const fingerprint = [entry.status, entry.actor, entry.kind, entry.instanceId, entry.code].join(" ");
  const same = await tx.db.action.findFirst({
    where: { fingerprint, updatedAt: { gt: after(tx.clock.now(), -HOUR_MS) }, args: { equals: entry.args } },
    orderBy: { id: "desc" },
  });
  if (!same) return record(tx, { ...entry, fingerprint });
  const { reason, evidence, outcome, runId } = entry;
  return amend(tx, same.id, { reason, evidence, outcome, runId, count: { increment: 1 } });
}
