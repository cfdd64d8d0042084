import { MutationCache, notifyManager, type Query, QueryCache, QueryClient } from "@tanstack/react-query";
import { createTRPCClient, httpLink, httpSubscriptionLink, splitLink } from "@trpc/client";
import { createTRPCOptionsProxy } from "@trpc/tanstack-react-query";
import { toast } from "sonner";
import type { AppRouter } from "@/server/api/root";
import { describeFailure, problemOf, signInIfNeeded } from "./errors";

declare module "@tanstack/react-query" {
  interface Register {
    /** `live: false` keeps a query that calls outside services from running again after every change. */
    queryMeta: { live?: false };
    /** `quiet` leaves a failure to the caller, in place of a toast. */
    mutationMeta: { quiet?: true };
  }
}

// With the default timer, a button would turn busy too late to ignore the second click of a double click.
notifyManager.setScheduler(queueMicrotask);

const url = "/api/trpc";

/** Queries are also polled, since readings go stale and requests expire without any change being reported. */
const POLL_MS = 15_000;

/** Calls are not batched, so that a slow one never holds up the rest of a page. */
export const api = createTRPCClient<AppRouter>({
  links: [
    splitLink({
      condition: (operation) => operation.type === "subscription",
      true: httpSubscriptionLink({ url }),
      false: httpLink({ url }),
    }),
  ],
});

export const queryClient: QueryClient = new QueryClient({
  defaultOptions: {
    // Ignore the browser's "offline" state, since the server may be on this machine. Also, a mutation held
    // until the network returns could spend money at a moment that nobody chose.
    queries: {
      networkMode: "always",
      refetchOnWindowFocus: false,
      refetchInterval: (query) => isLive(query) && POLL_MS,
      retry: (failures, error) => failures < 1 && problemOf(error) === null,
    },
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({ onError: signInIfNeeded }),
  mutationCache: new MutationCache({
    onError(error, _input, _result, mutation) {
      signInIfNeeded(error);
      if (!mutation.meta?.quiet) toast.error(describeFailure(error));
    },
    // The mutation waits for this reload, so its button stays busy until the page shows the result.
    onSuccess: () => queryClient.invalidateQueries({ predicate: isLive }),
  }),
});

export const trpc = createTRPCOptionsProxy<AppRouter>({ client: api, queryClient });

/** A query for a pool that does not exist is not repeated, since each try would hide its error. */
export function isLive({ meta, state }: Pick<Query, "meta"> & { state: { error: unknown } }): boolean {
  return meta?.live !== false && problemOf(state.error)?.code !== "no_such_pool";
}
