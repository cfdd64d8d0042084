import { describeError, Problem } from "@/server/core/errors";

/** SQLSTATEs: connection, read-only, authorization, no such database or table, resources, shutdown, and I/O. */
const UNAVAILABLE_STATE = /^(08|25006|28|3D|42P01|53|57P|58)/;
const DISK_FULL_STATE = "53100";

/** How Prisma's adapter names a failure of the network, which has no SQLSTATE. */
const UNAVAILABLE_KINDS = ["DatabaseNotReachable", "ConnectionClosed", "SocketTimeout", "TlsConnectionError"];

/** node-postgres gives these errors no code, so their text is matched. */
const UNAVAILABLE_TEXT =
  /Connection terminated|timeout exceeded when trying to connect|Client (has encountered a connection error|was closed)|Unable to start a transaction/;

/** The shapes in which Prisma, its adapters and the drivers report one and the same failure. */
interface Failure {
  code?: unknown;
  originalCode?: string;
  originalMessage?: string;
  kind?: string;
  cause?: unknown;
  meta?: { driverAdapterError?: unknown };
}

export function diskFull(detail: string): Problem {
  const message = `The database's disk is full (${detail}). Nothing is rented or released until space is freed; then Fleetwarden carries on by itself.`;
  return new Problem(507, "disk_full", message);
}

export function databaseUnavailable(detail: string): Problem {
  const message = `The database cannot be used (${detail}). Nothing is rented or released until it is back.`;
  return new Problem(503, "database_unavailable", message);
}

/** Returns a clear error if the disk is full or the database is unavailable, and null for any other error. */
export function storageProblem(error: unknown): Problem | null {
  if (error instanceof Problem)
    return ["disk_full", "database_unavailable", "database_damaged"].includes(error.code) ? error : null;
  if (typeof error !== "object" || error === null) return null;

  const { code, originalCode, originalMessage, kind, cause, meta } = error as Failure;
  const state = originalCode ?? (typeof code === "string" ? code : "");
  const detail = originalMessage ?? kind ?? describeError(error).trim().split("\n").at(-1) ?? "";
  if (state === DISK_FULL_STATE) return diskFull(detail);
  if (UNAVAILABLE_STATE.test(state) || UNAVAILABLE_KINDS.includes(kind ?? ""))
    return databaseUnavailable(detail);
  const deeper = storageProblem(meta?.driverAdapterError ?? cause);
  return deeper ?? (UNAVAILABLE_TEXT.test(detail) ? databaseUnavailable(detail) : null);
}
