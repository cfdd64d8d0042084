import type { PGlite } from "@electric-sql/pglite";
import type { Engine } from "@/server/db/pglite-client";
import type { InSession } from "@/server/db/session";
import { Statements } from "./statements";

export interface PreparedEngine extends Engine {
  inSession: InSession;
}

/**
 * Runs Prisma's queries as prepared statements. It relies on PGlite's private members, so it is only for the in-memory
 * databases of simulations and tests.
 */
export function preparedEngine(pglite: PGlite): PreparedEngine {
  const statements = new Statements(pglite);
  const query: Engine["query"] = (...given) => pglite.runExclusive(async () => statements.run(...given));

  return {
    inSession: (body) =>
      pglite.transaction(async (session) => {
        // A session may replace the tables and types that the statements name, as a restore does.
        statements.forgetAllBut(0);
        return body(session);
      }),
    async query(...given) {
      await pglite._checkReady();
      return pglite._runExclusiveTransaction(() => query(...given));
    },
    transaction: (body) =>
      // Once the transaction has ended, its own `query` gives the refusal.
      pglite.transaction((tx) =>
        body({ ...tx, query: (...given) => (tx.closed ? tx.query : query)(...given) }),
      ),
  };
}
