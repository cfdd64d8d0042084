"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { usePool } from "@/components/pools/use-pool";
import type { RouterOutputs } from "@/server/api/root";
import { trpc } from "./trpc";

type Workload = RouterOutputs["settings"]["workload"];

/** These words suit any workload, so they are used until the server has answered. */
const PLAIN: Workload = { name: "generic", job: "job", preparing: "Preparing" };

/** Returns the installation's workload, and the words that the console uses for it. */
export function useWorkload(): Workload {
  return useQuery(trpc.settings.workload.queryOptions({ pool: usePool() })).data ?? PLAIN;
}

/** The heading of a cost for each piece of work: all that was spent over all that was finished, unless it is a forecast. */
export function PerJob({ expected = false }: { expected?: boolean }): ReactNode {
  return `${expected ? "Expected per" : "Per"} ${useWorkload().job}`;
}
