/** A raw connection to either kind of database, for scripts and cursors, which Prisma cannot run. */
export interface Session {
  query<Row>(sql: string, parameters?: unknown[]): Promise<{ rows: Row[] }>;
  exec(script: string): Promise<unknown>;
}

/** Runs `body` in one transaction, on a connection that nothing else uses meanwhile. */
export type InSession = <T>(body: (session: Session) => Promise<T>) => Promise<T>;
