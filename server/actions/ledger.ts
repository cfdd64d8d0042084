import { after, HOUR_MS } from "@/server/core/clock";
import { keyInPool } from "@/server/core/pool-name";
import { type Core, poolOf } from "@/server/db/core";
import type { Action, ActionStatus, Prisma } from "@/server/db/types";
import type { ActionRequest } from "./types";

/** The statuses of an action that has been admitted and has not yet ended. */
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

/** An action that follows from another has the same author. */
export async function record(tx: Core, entry: Entry): Promise<Action> {
  tx.signals.changed();
  const parent = entry.parentId ? await tx.db.action.findUnique({ where: { id: entry.parentId } }) : null;
  return tx.db.action.create({ data: { ...entry, author: entry.author ?? parent?.author } });
}

export async function amend(tx: Core, id: number, data: Prisma.ActionUpdateInput): Promise<Action> {
  tx.signals.changed();
  return tx.db.action.update({ where: { id }, data: { ...data, updatedAt: tx.clock.now() } });
}

export function conclude(
  tx: Core,
  id: number,
  status: ActionStatus,
  outcome: string,
  code: string | null = null,
): Promise<Action> {
  return amend(tx, id, { status, code, outcome: ledgerText(tx, outcome), dueAt: null });
}

/** Records a request that changed nothing. Its repeats within an hour are counted on the same row. */
export async function recordRepeatable(tx: Core, entry: Entry): Promise<Action> {
  const sort = [entry.status, entry.actor, entry.kind, entry.instanceId, entry.code].join(" ");
  const fingerprint = keyInPool(poolOf(entry), sort);
  const same = await tx.db.action.findFirst({
    where: {
      fingerprint,
      author: entry.author ?? null,
      updatedAt: { gt: after(tx.clock.now(), -HOUR_MS) },
      args: { equals: entry.args },
    },
    orderBy: { id: "desc" },
  });
  if (!same) return record(tx, { ...entry, fingerprint });
  const { reason, evidence, outcome, runId } = entry;
  return amend(tx, same.id, { reason, evidence, outcome, runId, count: { increment: 1 } });
}
