import type { Core } from "@/server/db/core";
import type { ActionStatus, Prisma } from "@/server/db/types";
import { allBooks } from "@/server/money/budget";
import { fleetDollarsPerHour } from "@/server/money/costs";
import type { Case } from "./case";
import { type Entry, ledgerText } from "./ledger";

/** What the gate knew, in the words of the API. */
function evidenceOf({ situation, target, offer }: Case): Prisma.InputJsonObject {
  const { demand } = situation;
  const [{ instances, spend }] = allBooks(situation);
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
    ...(offer?.bid && { bid_dollars_per_hour: offer.bid.dollarsPerHour }),
  };
}

/** Builds the ledger row for a request, without its outcome. */
export function entryFor(tx: Core, subject: Case, status: ActionStatus): Entry {
  const { request, asker, mandate, target, situation } = subject;
  return {
    kind: request.kind,
    pool: situation.pool,
    status,
    actor: asker.actor,
    author: asker.author,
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
