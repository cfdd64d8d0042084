import type { Context } from "@/server/context";
import type { Tunnel } from "@/server/core/config";
import { inPool } from "@/server/db/core";
import { demandOf } from "@/server/demand/pool-source";
import type { Rental } from "@/server/instances/contact";
import { TUNNELLED_LISTENER_PORT } from "@/server/instances/on-machine";
import { dial } from "@/server/ssh/dial";
import { onLoopback } from "@/server/ssh/local-server";
import { STORAGE_PROXY_PORT } from "@/server/workloads/curio/storage";
import { createStorageProxy } from "@/server/workloads/curio/storage-proxy";
import type { Forward } from "./rental-link";
import type { Targets } from "./targets";

/** Gives the ports on which each rental should listen, and where each leads. `tunnels` are those of its pool. */
export function createForwards(
  ctx: Pick<Context, "config" | "db" | "demand" | "ownQueues">,
  targets: Targets,
  stopping: AbortSignal,
): (rental: Rental, tunnels: Tunnel[]) => Forward[] {
  const built = new Map<string, Forward[]>();

  function build(tunnels: Tunnel[], hasStorage: boolean): Forward[] {
    const forwards: Forward[] = tunnels.map((tunnel) => ({
      rentalPort: tunnel.rentalPort,
      dial: (signal) => targets.dial(tunnel, signal),
    }));
    if (forwards.length === 0 || !hasStorage) return forwards;
    // Curio reports a storage node that is down, so that does not count as a broken tunnel.
    const proxy = createStorageProxy(tunnels, (tunnel, signal) => targets.dialQuietly(tunnel, signal));
    const proxyPort = onLoopback(proxy);
    stopping.addEventListener("abort", () => proxy.close().closeAllConnections());
    const dialProxy: Forward["dial"] = async (signal) =>
      dial({ host: "127.0.0.1", port: await proxyPort() }, signal);
    return [...forwards, { rentalPort: STORAGE_PROXY_PORT, dial: dialProxy }];
  }

  const listener: Forward = {
    rentalPort: TUNNELLED_LISTENER_PORT,
    dial: (signal) => targets.dialListener(signal),
  };
  return ({ pool, supervised }, tunnels) => {
    const hasStorage = Boolean(demandOf(inPool(ctx, pool))?.hasStorage);
    const key = JSON.stringify([tunnels, hasStorage]);
    const common = built.get(key) ?? build(tunnels, hasStorage);
    built.set(key, common);
    return supervised && !ctx.config.workerUrl ? [...common, listener] : common;
  };
}
