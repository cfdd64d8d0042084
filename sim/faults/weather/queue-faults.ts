import type { DemandSource } from "@/server/demand/types";
import type { WorldOptions } from "@/sim/world/options";
import type { Fault } from "./fault";

function lying(demandFault: WorldOptions["demandFault"]): Fault {
  return ({ harness: { world } }, hit) => {
    world.options.demandFault = demandFault;
    hit();
    return () => {
      world.options.demandFault = null;
    };
  };
}

/** A demand source that answers, and is wrong. */
export const SOURCE_FAULTS = {
  "the demand reply freezes": lying("frozen"),
  "demand flaps": lying("alternates"),
} satisfies Record<string, Fault>;

export const JOB_FAULTS = {
  "work that no worker can take": ({ harness }, hit) => {
    const { queue } = harness.world.state;
    queue.blocked = true;
    if (queue.waiting.length > 0) hit();
    return () => {
      queue.blocked = false;
    };
  },

  "jobs fail on their own input": ({ harness, random }, hit) => {
    const { queue } = harness.world.state;
    const badJobs = random.integer(8, 24);
    queue.badJobs = badJobs;
    return () => {
      if (queue.badJobs !== badJobs) hit();
      queue.badJobs = 0;
    };
  },

  "a job kills whatever takes it": ({ harness: { world }, books, random }, hit) => {
    world.options.poisonJob = random.pick(["container", "container", "worker"] as const);
    return () => {
      for (const _ of books.poisonedIds) hit();
      books.poisonedIds.clear();
      world.options.poisonJob = null;
    };
  },
} satisfies Record<string, Fault>;

/** Only Curio's source tells of storage, so these add to the readings of the simulated one. They are not drawn. */
export const CURIO_FAULTS = {
  "a storage URL fails its pings": ({ harness: { ctx, world }, books }) => {
    const url = "http://127.0.0.1:12300/remote";
    const storage = {
      urls: [url],
      failing: [{ url, sinceMs: world.state.nowMs, reason: "timeout", answers: true }],
    };
    const source = ctx.demand as DemandSource;
    const { read } = source;
    source.read = async (...args) => ({ ...(await read(...args)), storage });
    books.storageIsAtRisk = true;
    return undefined;
  },
} satisfies Record<string, Fault>;
