import type { Prisma } from "./generated/client";

export * from "./generated/client";

/** The client, or a transaction on it. */
export type Db = Prisma.TransactionClient;

/** The most that an `Int` column holds. PostgreSQL refuses a query that compares one with more. */
export const MAX_INT = 2 ** 31 - 1;
