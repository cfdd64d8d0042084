"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { RouterOutputs } from "@/server/api/root";
import { trpc } from "./trpc";

type Workload = RouterOutputs["settings"]["workload"];

/** True of any workload, so it will do until the server has answered. */
const PLAIN: Workload = { name: "generic", job: "job", preparing: "Preparing" };

/** The installation's workload, and its words. */
export function useWorkload(): Workload {
  return useQuery(trpc.settings.workload.queryOptions()).data ?? PLAIN;
}

/** The heading of a cost for each piece of work. */
export function PerJob(): ReactNode {
  return `Per ${useWorkload().job}`;
}
