import type { Prisma } from "./generated/client";

export * from "./generated/client";

/** The client, or a transaction on it. */
export type Db = Prisma.TransactionClient;
