import { latest } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { Change } from "@/server/db/instance-state";
import { type Instance, Prisma, type Spend } from "@/server/db/types";
import { billChange, dollarsOf } from "@/server/money/costs";
import { mayHaveDestroyedItself } from "./unattended";

const COLUMNS = Object.values(Prisma.InstanceScalarFieldEnum).filter((column) => column !== "id");
const ASSIGNMENTS = Prisma.raw(COLUMNS.map((column) => `"${column}" = next."${column}"`).join(", "));

/**
 * The one way to change instances; call it under the fleet lock. It bills each at its old state up to now and
 * extends its timeline, in three statements whatever the size of the fleet.
 */
export async function saveInstances(tx: Core, changes: readonly Change[]): Promise<Instance[]> {
  if (changes.length === 0) return [];
  const now = tx.clock.now();
  const spend: Spend[] = [];
  const saved = changes.map(({ before, after }) => {
    // Billing waits until it is listed again or confirmed gone, since it may have ended long ago.
    if (mayHaveDestroyedItself(after, now)) return after;
    const entries = billChange(before, after, now);
    if (entries.length === 0) return after;
    spend.push(...entries);
    return {
      ...after,
      billedUntil: latest(now, before.billedUntil),
      dollarsSpent: entries.reduce((sum, entry) => sum + dollarsOf(entry), before.dollarsSpent),
    };
  });

  await tx.db.$executeRaw`
    UPDATE "Instance" SET ${ASSIGNMENTS}
    FROM json_populate_recordset(NULL::"Instance", ${JSON.stringify(saved)}::text::json) AS next
    WHERE "Instance".id = next.id`;
  await addSpend(tx, spend);
  await recordStates(
    tx,
    changes.filter(({ before, after }) => before.state !== after.state).map(({ after }) => after),
  );
  tx.signals.changed();
  return saved;
}

export async function saveInstance(tx: Core, before: Instance, after: Instance): Promise<Instance> {
  const [saved] = await saveInstances(tx, [{ before, after }]);
  return saved ?? after;
}

/** Changes an instance as it is now, which after an outside call may not be as the caller last saw it. */
export async function changeInstance(
  tx: Core,
  id: number,
  change: (current: Instance, now: Date) => Instance,
): Promise<Instance> {
  const current = await tx.db.instance.findUniqueOrThrow({ where: { id } });
  return saveInstance(tx, current, change(current, tx.clock.now()));
}

type Timestamps = "stateSince" | "bootedAt" | "progressAt" | "billedUntil" | "rentedAt";
export type NewInstance = Omit<Prisma.InstanceCreateManyInput, Timestamps> & {
  rentedAt: Date;
  billedUntil?: Date;
};

export async function createInstances(tx: Core, fields: readonly NewInstance[]): Promise<Instance[]> {
  if (fields.length === 0) return [];
  const now = tx.clock.now();
  const data = fields.map((each) => ({
    ...each,
    stateSince: now,
    bootedAt: now,
    progressAt: now,
    billedUntil: each.billedUntil ?? now,
  }));
  const created = await tx.db.instance.createManyAndReturn({ data });
  await recordStates(tx, created);
  tx.signals.changed();
  return created;
}

async function recordStates(tx: Core, instances: readonly Instance[]): Promise<void> {
  if (instances.length === 0) return;
  await tx.db.stateChange.createMany({
    data: instances.map(({ id, state, stateSince }) => ({ instanceId: id, state, at: stateSince })),
  });
}

async function addSpend(tx: Core, entries: readonly Spend[]): Promise<void> {
  if (entries.length === 0) return;
  await tx.db.$executeRaw`
    INSERT INTO "Spend" AS total
    SELECT * FROM json_populate_recordset(NULL::"Spend", ${JSON.stringify(entries)}::text::json)
    ON CONFLICT (day, "instanceId") DO UPDATE SET
      working = total.working + excluded.working, idle = total.idle + excluded.idle,
      starting = total.starting + excluded.starting, stopped = total.stopped + excluded.stopped,
      downloads = total.downloads + excluded.downloads, jobs = total.jobs + excluded.jobs`;
}
