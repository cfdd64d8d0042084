import type { HostFault } from "@/sim/hosts/condition";
import type { Conduct } from "./queue";
import type { Fault, Rental, WorldState } from "./state";

interface Effect {
  /** What the queue sees. A silent worker is not listed at all. */
  conduct: Conduct | "silent";
  rebootCures: boolean;
}

export const FAULT_EFFECTS: Record<HostFault, Effect> = {
  killed: { conduct: "silent", rebootCures: true },
  setup_died: { conduct: "silent", rebootCures: false },
  oom_kill: { conduct: "fails", rebootCures: true },
  too_little_ram: { conduct: "fails", rebootCures: false },
  daemon_down: { conduct: "fails", rebootCures: true },
  daemon_hung: { conduct: "hangs", rebootCures: true },
  cuda_error: { conduct: "fails", rebootCures: true },
  driver: { conduct: "fails", rebootCures: false },
  xid: { conduct: "fails", rebootCures: false },
  bad_proofs: { conduct: "fails", rebootCures: false },
  disk_full: { conduct: "fails", rebootCures: false },
  download_stalled: { conduct: "silent", rebootCures: false },
  missing_parameters: { conduct: "fails", rebootCures: true },
  tunnel_down: { conduct: "silent", rebootCures: true },
  database_unreachable: { conduct: "silent", rebootCures: false },
  machine_row_deleted: { conduct: "silent", rebootCures: true },
  chain_unreachable: { conduct: "silent", rebootCures: false },
  storage_unreachable: { conduct: "fails", rebootCures: false },
  crash_loop: { conduct: "fails", rebootCures: false },
};

const LOADING_DEFECTS = ["stuck_loading", "container_fails", "never_scheduled"] as const;

/** The fault inside a rental's container: its own, or the one that all workers share. */
export function faultOf(rental: Rental, state: WorldState): Fault | null {
  return rental.fault ?? state.sharedFault;
}

export function conductOf(rental: Rental, state: WorldState): Conduct | "silent" {
  if (rental.phase !== "running" || rental.offline || rental.protocol.rejected) return "silent";
  const fault = faultOf(rental, state);
  return fault ? FAULT_EFFECTS[fault.kind].conduct : "works";
}

export function isStuckLoading(rental: Rental): boolean {
  const { defect } = rental.host;
  return rental.phase === "loading" && LOADING_DEFECTS.some((each) => each === defect);
}

/** True if the rental works, or will once its start-up is over. */
export function isSound(rental: Rental, state: WorldState): boolean {
  const failedBenchmark = rental.protocol.rejected;
  return !(rental.offline || failedBenchmark || rental.host.defect || faultOf(rental, state));
}
