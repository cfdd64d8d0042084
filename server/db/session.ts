/** One connection to either database, below Prisma: for scripts of several statements, and for cursors. */
export interface Session {
  query<Row>(sql: string, parameters?: unknown[]): Promise<{ rows: Row[] }>;
  exec(script: string): Promise<unknown>;
}

/** Runs `body` in one transaction, on a connection that nothing else uses meanwhile. */
export type InSession = <T>(body: (session: Session) => Promise<T>) => Promise<T>;
