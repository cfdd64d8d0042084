import type { PGlite, Transaction } from "@electric-sql/pglite";
import { PrismaPGlite } from "pglite-prisma-adapter";
import { PrismaClient } from "./types";

/** All that Prisma's adapter uses of PGlite. */
export type Engine = Pick<PGlite, "query" | "transaction">;

type Adapter = Awaited<ReturnType<PrismaPGlite["connect"]>>;

export function prismaOnPglite(engine: Engine): PrismaClient {
  const factory = new PrismaPGlite(engine as PGlite);
  factory.connect = async () =>
    Object.assign(await adapterOn(engine), { startTransaction: () => startTransaction(engine) });
  // With any other error format, Prisma captures a stack trace for each query, which is slow.
  return new PrismaClient({ adapter: factory, errorFormat: "minimal" });
}

function adapterOn(engine: Partial<Engine>): Promise<Adapter> {
  return new PrismaPGlite(engine as PGlite).connect();
}

/**
 * The stock adapter swallows the error of a failed COMMIT, which would let a rental go ahead unrecorded, and
 * leaves that of a failed ROLLBACK unhandled. This version handles both. It needs no isolation level, since
 * PGlite runs one transaction at a time.
 */
async function startTransaction(engine: Engine): ReturnType<Adapter["startTransaction"]> {
  let outcome: Promise<unknown> | undefined;
  const adapter = await adapterOn({
    transaction<T>(body: (tx: Transaction) => Promise<T>) {
      const running = engine.transaction((tx) =>
        body({ ...tx, rollback: () => tx.rollback().catch(() => {}) }),
      );
      outcome = running;
      return running;
    },
  });
  const tx = await adapter.startTransaction();
  const commit = tx.commit.bind(tx);
  tx.commit = async () => {
    await commit();
    await outcome;
  };
  return tx;
}
