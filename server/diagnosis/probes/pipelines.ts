import type { DaemonReading } from "@/server/workloads/types";

export function hasWork(status: DaemonReading): boolean {
  return status.hasWork;
}
