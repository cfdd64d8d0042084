import { SECOND_MS } from "@/server/core/clock";
import { conductOf } from "./faults";
import type { WorldState } from "./state";

/** The queue, in the form that `DEMAND_URL` takes. */
export function demandReply(state: WorldState): Response {
  const { queue, nowMs } = state;
  const rented = state.rentals
    .filter((rental) => conductOf(rental, state) !== "silent")
    .map((rental) => ({ name: `C.${rental.id}`, prover: rental.prover }));
  const workers = [...state.ownWorkers, ...rented].map(({ name, prover }) => ({
    id: name,
    running: prover.held.length,
    completed_last_15m: prover.completedAtMs.length,
    failed_last_15m: prover.failedAtMs.length,
  }));
  const [oldestMs] = queue.waiting;
  const counts = {
    pending: queue.waiting.length,
    running: workers.reduce((sum, worker) => sum + worker.running, 0),
    oldest_pending_seconds: oldestMs === undefined ? null : Math.round((nowMs - oldestMs) / SECOND_MS),
    completed_last_15m: queue.completedAtMs.length,
  };
  const upcoming = queue.coming
    .filter((work) => work.announced)
    .map((work) => ({ in_seconds: Math.round((work.atMs - nowMs) / SECOND_MS), jobs: work.jobs }));
  return Response.json({ ...counts, workers, upcoming, queue: [{ type: "PoRep", ...counts }] });
}
