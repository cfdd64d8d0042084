import type { Core } from "@/server/db/core";
import type { Change } from "@/server/db/instance-state";
import type { Action, Instance } from "@/server/db/types";
import { applyAbsence, applyRow, discovered, type Listing } from "@/server/instances/apply-listing";
import { labelledPool } from "@/server/instances/identity";
import { noteOutbid } from "@/server/instances/outbid";
import { createInstances } from "@/server/instances/save";
import type { ProviderInstance } from "@/server/providers/types";
import { readPools } from "@/server/settings/pools";

/** Matches each row of a good listing to its record, creates the missing records, and returns the changes. */
export async function takeInListing(
  tx: Core,
  stored: readonly Instance[],
  listing: Listing,
  open: readonly Action[],
  outOfCredit = false,
): Promise<Change[]> {
  const now = tx.clock.now();
  const rows = [...new Map(listing.rows.map((row) => [row.id, row])).values()];
  const records = [...stored];
  let { paired, strangers } = pair(records, rows);

  if (strangers.length > 0) {
    records.push(...(await longGone(tx, strangers, stored)));
    ({ paired, strangers } = pair(records, rows));
    const pools = await readPools(tx);
    const fields = strangers.map((row) => ({
      ...discovered(row, tx.installation, now),
      // A pool that was created after the backup is unknown here, and its machines fall to `default`.
      pool: pools.find(({ name }) => name === labelledPool(tx.installation, row.label))?.name,
    }));
    records.push(...(await createInstances(tx, fields)));
    ({ paired } = pair(records, rows));
  }

  const acting = new Set(
    open.flatMap(({ kind, instanceId }) => (["stop", "start", "reboot"].includes(kind) ? instanceId : [])),
  );
  return records.map((before) => {
    const row = paired.get(before.id);
    if (!row) return { before, after: applyAbsence(before, listing, now) };
    const change = { before, after: applyRow(before, row, acting.has(before.id), listing, now) };
    const explained = outOfCredit || acting.has(before.id);
    return explained ? change : { before, after: noteOutbid(change, now) };
  });
}

/** Matches rows to records by id, or by label for a rental whose id we were never told. */
function pair(
  records: readonly Instance[],
  rows: readonly ProviderInstance[],
): { paired: Map<number, ProviderInstance>; strangers: ProviderInstance[] } {
  const byVastId = new Map(records.map(({ id, vastId }) => [vastId, id]));
  const byLabel = new Map(
    records.flatMap(({ id, vastId, label }) => (vastId === null ? [[label, id] as const] : [])),
  );
  const paired = new Map<number, ProviderInstance>();
  const strangers: ProviderInstance[] = [];
  for (const row of rows) {
    const id = byVastId.get(row.id) ?? byLabel.get(row.label);
    if (id === undefined || paired.has(id)) strangers.push(row);
    else paired.set(id, row);
  }
  return { paired, strangers };
}

/** Finds gone records that match unknown rows by id or label, since a rental can appear long after we gave up on it. */
function longGone(
  tx: Core,
  strangers: readonly ProviderInstance[],
  stored: readonly Instance[],
): Promise<Instance[]> {
  return tx.db.instance.findMany({
    where: {
      id: { notIn: stored.filter(({ state }) => state === "gone").map(({ id }) => id) },
      state: "gone",
      OR: [
        { vastId: { in: strangers.map(({ id }) => id) } },
        { vastId: null, label: { in: strangers.flatMap(({ label }) => label ?? []) } },
      ],
    },
  });
}
