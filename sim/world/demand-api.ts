import { SECOND_MS } from "@/server/core/clock";
import { conductOf } from "./faults";
import type { WorldOptions } from "./options";
import type { WorldState } from "./state";

/** The queue, in the form that `DEMAND_URL` takes. */
export function demandReply(state: WorldState, { demandDetail, demandFault }: WorldOptions): Response {
  const showedEmpty = demandFault === "alternates" && !state.source?.showedEmpty;
  const shown = showedEmpty ? { ...state, queue: { ...state.queue, waiting: [] } } : state;
  const frozenReply = demandFault === "frozen" ? state.source?.frozenReply : undefined;
  const reply = frozenReply ?? describe(shown, demandDetail);
  state.source = { showedEmpty, frozenReply: demandFault === "frozen" ? reply : undefined };
  return Response.json(reply);
}

function describe(state: WorldState, detail: WorldOptions["demandDetail"]): object {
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
  if (detail === "pending") return { pending: counts.pending };
  if (detail === "running") return { pending: counts.pending, running: counts.running };
  if (detail === "counts") return counts;
  const upcoming = queue.coming
    .filter((work) => work.announced)
    .map((work) => ({ in_seconds: Math.round((work.atMs - nowMs) / SECOND_MS), jobs: work.jobs }));
  return { ...counts, workers, upcoming, queue: [{ type: "PoRep", ...counts }] };
}
