import type { Context } from "@/server/context";
import type { Rental } from "@/server/instances/contact";
import { TUNNELLED_LISTENER_PORT } from "@/server/instances/on-machine";
import { dial } from "@/server/ssh/dial";
import { onLoopback } from "@/server/ssh/local-server";
import { STORAGE_PROXY_PORT } from "@/server/workloads/curio/storage";
import { createStorageProxy } from "@/server/workloads/curio/storage-proxy";
import type { Forward } from "./rental-link";
import type { Targets } from "./targets";

/** Gives the ports on which each rental should listen, and where each leads. */
export function createForwards(
  { config, demand }: Pick<Context, "config" | "demand">,
  targets: Targets,
  stopping: AbortSignal,
): (rental: Rental) => Forward[] {
  const common: Forward[] = config.tunnels.map((tunnel) => ({
    rentalPort: tunnel.rentalPort,
    dial: (signal) => targets.dial(tunnel, signal),
  }));
  if (common.length > 0 && demand?.hasStorage) {
    // Curio reports a storage node that is down, so that does not count as a broken tunnel.
    const proxy = createStorageProxy(config.tunnels, (tunnel, signal) => targets.dialQuietly(tunnel, signal));
    const proxyPort = onLoopback(proxy);
    stopping.addEventListener("abort", () => proxy.close().closeAllConnections());
    common.push({
      rentalPort: STORAGE_PROXY_PORT,
      dial: async (signal) => dial({ host: "127.0.0.1", port: await proxyPort() }, signal),
    });
  }
  const listener: Forward = {
    rentalPort: TUNNELLED_LISTENER_PORT,
    dial: (signal) => targets.dialListener(signal),
  };
  return ({ supervised }) => (supervised && !config.workerUrl ? [...common, listener] : common);
}
