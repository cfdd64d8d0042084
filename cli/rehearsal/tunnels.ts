import type { Tunnel } from "@/server/core/config";
import { describeError } from "@/server/core/errors";
import { forwardPort } from "@/sim/machines/forward";
import type { Closers } from "../closers";

const THIS_COMPUTER = ["127.0.0.1", "localhost", "0.0.0.0"];

/** Offers each tunnel's port on this computer's loopback, where a worker would find it on a rental. */
export async function offerTunnelPorts(tunnels: Tunnel[], closers: Closers): Promise<void> {
  for (const { rentalPort, host, port } of tunnels) {
    if (rentalPort === port && THIS_COMPUTER.includes(host.toLowerCase())) continue;
    try {
      closers.add((await forwardPort(rentalPort, () => ({ host, port }))).close);
    } catch (error) {
      throw new Error(
        `A rehearsal's workers expect ${host}:${port} on port ${rentalPort} of this computer, which cannot be opened (${describeError(error)}). Free that port, or give the tunnel another in FLEETWARDEN_TUNNELS.`,
      );
    }
  }
}
