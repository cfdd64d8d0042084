import { argsOf } from "@/server/actions/ledger";
import type { DrainArgs } from "@/server/actions/types";
import { minutesSince } from "@/server/core/clock";
import type { Instance } from "@/server/db/types";
import { isDrained } from "@/server/instances/drained";
import { REMOVED_AFTER_MINUTES, threatenedUrl } from "@/server/workloads/curio/storage";
import type { Tick } from "./tick";

/** Halfway to Curio's removal of the URL, by which time two more pings have failed. */
const RELEASE_AFTER_MINUTES = REMOVED_AFTER_MINUTES / 2;

/** Time for a drain's cordon to be set and seen. */
const CORDON_MINUTES = 2;

/**
 * Takes rentals out of a Curio cluster while a storage URL fails its pings and still answers us. A cordoned node
 * makes no ping, so one of the operator's own makes the next, and the rentals come back if that succeeds.
 */
export async function protectStorage(tick: Tick): Promise<void> {
  const { demand, drains } = tick.picture;
  const storage = demand.stale ? undefined : demand.reading?.storage;
  if (!storage) return;
  const threat = threatenedUrl(storage);
  if (!threat && storage.failing.length > 0) return;

  for (const instance of await tick.instances()) {
    const request = { instanceId: instance.id, cause: "storage" } as const;
    const drain = drains.get(instance.id);
    if (threat) {
      const isLate = minutesSince(new Date(threat.sinceMs), tick.now) >= RELEASE_AFTER_MINUTES;
      const reason = `${threat.url} fails Curio's pings and answers Fleetwarden, so rentals could make Curio forget it.`;
      if (instance.state === "running") await tick.ask({ kind: "drain", ...request }, reason);
      else if (isLate && shouldGo(instance, tick.now))
        await tick.ask({ kind: "destroy", ...request }, reason);
    } else if (drain && instance.state === "draining" && argsOf<DrainArgs>(drain).cause === "storage") {
      await tick.continue(
        drain,
        { kind: "undrain", ...request },
        "Every storage URL answers its pings again.",
      );
    }
  }
}

/** A cordoned node does no harm, so it finishes its jobs first. One that is starting cannot be cordoned. */
function shouldGo(instance: Instance, now: Date): boolean {
  if (instance.state !== "draining") return ["loading", "parameters", "benchmark"].includes(instance.state);
  return (
    isDrained(instance) || (!instance.cordoned && minutesSince(instance.stateSince, now) >= CORDON_MINUTES)
  );
}
