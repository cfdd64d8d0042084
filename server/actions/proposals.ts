import { isDeepStrictEqual } from "node:util";
import type { Constraint } from "@/server/constraints/types";
import { after, HOUR_MS, MINUTE_MS } from "@/server/core/clock";
import { keyInPool } from "@/server/core/pool-name";
import { type Core, poolOf } from "@/server/db/core";
import type { Action } from "@/server/db/types";
import { amend, argsOf, conclude, type Entry, record } from "./ledger";
import type { ActionRequest } from "./types";

/** Limits the agent's open requests, so that a flood of them cannot hide an important one. */
const MAX_WAITING_FROM_AGENT = 20;

/** What a proposal is about: renting for a pool, or one instance. */
function subjectOf(entry: Entry): string {
  return keyInPool(poolOf(entry), `proposal ${entry.actor} ${entry.instanceId ?? entry.kind}`);
}

/** Until when a rejection keeps the planner from asking again. Null for any other action, and once it is undone. */
export function silentUntil({ status, actor, fingerprint, updatedAt }: Action): Date | null {
  const silences = status === "rejected" && actor === "planner" && fingerprint !== null;
  return silences ? after(updatedAt, HOUR_MS) : null;
}

export function approvalOf({ id, pool, expiresAt, createdAt }: Action): Constraint {
  return { kind: "approval", pool, actionId: id, untilMs: (expiresAt ?? createdAt).getTime() };
}

/** Returns why this request may not be put to the operator now, or null if it may. */
export async function silenced(tx: Core, entry: Entry): Promise<Constraint | string | null> {
  if (entry.actor === "planner") {
    const where = { fingerprint: subjectOf(entry), status: "rejected" } as const;
    const rejected = await tx.db.action.findFirst({ where, orderBy: { updatedAt: "desc" } });
    const until = rejected && silentUntil(rejected);
    if (!until || until <= tx.clock.now()) return null;
    return { kind: "rejected", pool: rejected.pool, actionId: rejected.id, untilMs: until.getTime() };
  }
  const waiting = await tx.db.action.count({ where: { actor: entry.actor, status: "awaiting_approval" } });
  return waiting >= MAX_WAITING_FROM_AGENT ? `${waiting} requests already wait for the operator.` : null;
}

/** Whether approving the old request would also cover the new one. */
function covers(old: ActionRequest, next: ActionRequest, standing: boolean): boolean {
  if (!standing || old.kind !== "rent" || next.kind !== "rent") return isDeepStrictEqual(old, next);
  if (!isDeepStrictEqual(old.replaces, next.replaces)) return false;
  return next.count <= old.count && (next.maxDollarsPerHour ?? 0) <= (old.maxDollarsPerHour ?? 0);
}

/**
 * Asks the operator for approval, reusing a waiting request that covers this one. A new proposal by the planner
 * replaces its earlier one on the same subject.
 */
export async function propose(
  tx: Core,
  entry: Entry,
  request: ActionRequest,
  minutes: number,
): Promise<Action> {
  const now = tx.clock.now();
  const fingerprint = subjectOf(entry);
  const standing = entry.actor === "planner";
  const args = JSON.parse(JSON.stringify(request)) as ActionRequest;
  const waiting = await tx.db.action.findMany({
    where: { fingerprint, status: "awaiting_approval", expiresAt: { gt: now } },
  });

  const same = waiting.find((each) => covers(argsOf(each), args, standing));
  if (same) {
    const old = argsOf(same);
    // Keep the old price ceiling, so that small price changes under it do not replace the proposal.
    const kept = old.kind === "rent" && args.kind === "rent" ? { ...old, count: args.count } : old;
    const { reason, evidence, code, outcome, dollarsPerHour } = entry;
    return amend(tx, same.id, { args: { ...kept }, reason, evidence, code, outcome, dollarsPerHour });
  }
  for (const old of standing ? waiting : [])
    await conclude(tx, old.id, "withdrawn", "A newer proposal replaces it.");
  return record(tx, { ...entry, args: { ...args }, fingerprint, expiresAt: after(now, minutes * MINUTE_MS) });
}
