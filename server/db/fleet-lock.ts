import type { Core } from "./core";
import { transaction } from "./transaction";

/**
 * A transaction that no other change to the fleet, the ledger or the settings overlaps, on any replica. One
 * lock for all of them is what lets a guard count, and trust its count until the commit (rule 6).
 */
export function withFleetLock<T>(core: Core, body: (tx: Core) => Promise<T>): Promise<T> {
  return transaction(core, async (tx) => {
    await tx.db.$queryRaw`SELECT id FROM "Installation" FOR UPDATE`;
    return body(tx);
  });
}
