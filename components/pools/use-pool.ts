import { useQuery } from "@tanstack/react-query";
import { useQueryState } from "nuqs";
import { trpc } from "@/components/client/trpc";
import type { RouterOutputs } from "@/server/api/root";

/** The pool that the page is narrowed to. It is kept in the URL. */
export function usePool(): string | undefined {
  return useQueryState("pool")[0] || undefined;
}

/** Every pool that there has ever been, `default` first. */
export function usePoolNames(): RouterOutputs["pools"]["names"] {
  return useQuery(trpc.pools.names.queryOptions()).data ?? [];
}

/** With one pool, the console says nothing of pools. */
export function useHasPools(): boolean {
  return usePoolNames().filter(({ gone }) => !gone).length > 1;
}

/** True while the page shows several pools together. */
export function useMixesPools(): boolean {
  const pool = usePool();
  return useHasPools() && pool === undefined;
}

export function withPool(path: string, pool: string | undefined): string {
  if (pool === undefined) return path;
  return `${path}${path.includes("?") ? "&" : "?"}pool=${encodeURIComponent(pool)}`;
}
