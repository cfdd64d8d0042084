import { SECOND_MS } from "@/server/core/clock";
import { conductOf } from "./faults";
import type { WorldOptions } from "./options";
import type { Queue } from "./queue";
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

const MAIN_TYPE = "PoRep";

function describe(state: WorldState, detail: WorldOptions["demandDetail"]): object {
  const { nowMs, typedQueues } = state;
  const own = state.ownWorkers.map((worker) => ({ ...worker, type: MAIN_TYPE }));
  const rented = state.rentals
    .filter((rental) => conductOf(rental, state) !== "silent")
    .map(({ id, prover, env }) => ({ name: `C.${id}`, prover, type: env.JOB_TYPE ?? MAIN_TYPE }));
  const all = [...own, ...rented];
  const queues: [string, Queue][] = [[MAIN_TYPE, state.queue], ...(typedQueues ?? [])];

  function countsOf(some: typeof queues): Record<string, number | null> {
    const sum = (count: (queue: Queue) => number): number =>
      some.reduce((total, [, queue]) => total + count(queue), 0);
    const workers = all.filter((worker) => some.some(([type]) => type === worker.type));
    const oldestMs = some.flatMap(([, queue]) => queue.waiting[0] ?? []);
    return {
      pending: sum((queue) => queue.waiting.length),
      running: workers.reduce((total, { prover }) => total + prover.held.length, 0),
      oldest_pending_seconds:
        oldestMs.length > 0 ? Math.round((nowMs - Math.min(...oldestMs)) / SECOND_MS) : null,
      completed_last_15m: sum((queue) => queue.completedAtMs.length),
    };
  }

  const counts = countsOf(queues);
  if (detail === "pending") return { pending: counts.pending };
  if (detail === "running") return { pending: counts.pending, running: counts.running };
  if (detail === "counts") return counts;
  const workers = all.map(({ name, prover, type }) => ({
    id: name,
    running: prover.held.length,
    completed_last_15m: prover.completedAtMs.length,
    failed_last_15m: prover.failedAtMs.length,
    ...(typedQueues && { job_types: [type] }),
  }));
  const upcoming = queues.flatMap(([type, { coming }]) =>
    coming
      .filter((work) => work.announced)
      .map(({ atMs, jobs }) => ({
        in_seconds: Math.round((atMs - nowMs) / SECOND_MS),
        jobs,
        ...(typedQueues && { type }),
      })),
  );
  return {
    ...counts,
    workers,
    upcoming,
    queue: queues.map((each) => ({ type: each[0], ...countsOf([each]) })),
  };
}
