import { isTRPCClientError } from "@trpc/client";
import type { AppRouter } from "@/server/api/root";

/** The server's status and code for a failed call; null when no answer came. */
export function problemOf(error: unknown): { httpStatus: number; code: string } | null {
  return (isTRPCClientError<AppRouter>(error) && error.data) || null;
}

export const UNREACHABLE = "Fleetwarden did not answer. Check that it is running, and your connection.";

export function describeFailure(error: unknown): string {
  if (isTRPCClientError(error) && !problemOf(error)) return UNREACHABLE;
  return error instanceof Error ? error.message : String(error);
}

/** Sends a browser whose session has ended to sign in, and back here afterwards. */
export function signInIfNeeded(error: unknown): void {
  if (problemOf(error)?.httpStatus !== 401) return;
  location.assign(`/sign-in?${new URLSearchParams({ next: location.pathname + location.search })}`);
}
