import type { Context } from "@/server/context";
import { msSince, SECOND_MS } from "@/server/core/clock";
import type { Handover } from "./handover";
import { type Loop, logFailure, startLoop } from "./loop";
import type { Queue, Work } from "./work";

/** Polling finds work whose wake-up signal was lost. */
const POLL_MS = 2 * SECOND_MS;

/** Work that is still due after its job has run, as when the job throws, waits this long for another try. */
const REPEAT_GAP_MS = SECOND_MS;

/** Starts a queue's work as it falls due, each piece on its own, and never waits for one to finish. */
export function startDispatcher(
  ctx: Context,
  signal: AbortSignal,
  queue: Queue,
  handover: Handover | null,
): Loop {
  const running = new Map<number, { lane: string; finished: Promise<void> }>();
  const justRun = new Map<number, { dueAt: Date; at: Date }>();

  function hasRoom(lane: string): boolean {
    return [...running.values()].filter((job) => job.lane === lane).length < queue.laneWidth;
  }

  function isRepeat({ id, dueAt }: Work): boolean {
    return justRun.get(id)?.dueAt.getTime() === dueAt.getTime();
  }

  function start({ id, lane, dueAt }: Work): void {
    const finished = queue
      .run(ctx, id, "embedded")
      .catch((error) => logFailure(ctx, queue.name, error))
      .then(() => {
        running.delete(id);
        justRun.set(id, { dueAt, at: ctx.clock.now() });
        loop.wake();
      });
    running.set(id, { lane, finished });
  }

  const loop = startLoop(ctx, queue.name, signal, async () => {
    const waiting = await queue.waiting(ctx);
    const now = ctx.clock.now();
    for (const [id, { at }] of justRun) if (Math.abs(msSince(at, now)) >= REPEAT_GAP_MS) justRun.delete(id);

    const due = waiting.filter((work) => work.dueAt <= now && !running.has(work.id));
    for (const work of handover ? await handover.keep(queue.name, due) : due) {
      if (!signal.aborted && hasRoom(work.lane) && !isRepeat(work)) start(work);
    }
    const waitsMs = waiting.map(({ dueAt }) => (dueAt > now ? msSince(now, dueAt) : REPEAT_GAP_MS));
    return waitsMs.reduce((soonest, ms) => Math.min(soonest, ms), POLL_MS);
  });

  return {
    wake: loop.wake,
    stopped: loop.stopped.then(async () => {
      await Promise.all([...running.values()].map((job) => job.finished));
    }),
  };
}
