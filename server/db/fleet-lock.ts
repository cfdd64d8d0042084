import type { Core } from "./core";
import { transaction } from "./transaction";

/**
 * Runs a transaction that no other change to the fleet, the ledger or the settings overlaps, on any replica.
 * A guard's count of machines and dollars therefore stays true until the commit.
 */
export function withFleetLock<T>(core: Core, body: (tx: Core) => Promise<T>): Promise<T> {
  return transaction(core, async (tx) => {
    await tx.db.$queryRaw`SELECT id FROM "Installation" FOR UPDATE`;
    return body(tx);
  });
}
