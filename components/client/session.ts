import { useQuery } from "@tanstack/react-query";
import type { RouterOutputs } from "@/server/api/root";
import { trpc } from "./trpc";

export function useSession(): RouterOutputs["system"]["session"] | undefined {
  return useQuery(trpc.system.session.queryOptions(undefined, { staleTime: 60_000, meta: { live: false } }))
    .data;
}

/** A button's `disabledReason` for a token that may only look; null for an operator's. */
export function useReadOnlyReason(): string | null {
  return useSession()?.role === "read_only" ? "You are signed in with a read-only token." : null;
}
