import type { Socket } from "node:net";
import type { Tunnel } from "@/server/core/config";
import { describeError } from "@/server/core/errors";
import { dial } from "@/server/ssh/dial";
import { targetOf } from "@/server/ssh/tunnels";

/** This process's worker listener, as tunnels see it. */
export interface ListenerPorts {
  /** Where workers call it; null while that port is taken by another program. */
  usual(): number | null;
  /** A second port, on the loopback, at which every call needs its token. */
  tokenOnly(): Promise<number>;
}

/** Connects tunnels to their targets on our side, and remembers each refusal until that target answers again. */
export class Targets {
  private readonly refusals = new Map<Tunnel, string>();
  private readonly rechecking = new Set<Tunnel>();

  constructor(private readonly listener: ListenerPorts | null) {}

  /** Why some of these tunnels' targets cannot be reached, or null if none has refused. */
  problemOf(tunnels: readonly Tunnel[]): string | null {
    return (
      tunnels
        .flatMap((tunnel) => this.refusals.get(tunnel) ?? [])
        .sort()
        .join("; ") || null
    );
  }

  async dialListener(signal: AbortSignal): Promise<Socket> {
    if (!this.listener) throw new Error("This process has no worker listener.");
    return dial({ host: "127.0.0.1", port: await this.listener.tokenOnly() }, signal);
  }

  async dial(tunnel: Tunnel, signal: AbortSignal): Promise<Socket> {
    try {
      const socket = await this.dialQuietly(tunnel, signal);
      this.refusals.delete(tunnel);
      return socket;
    } catch (error) {
      const problem = `Fleetwarden cannot connect to ${targetOf(tunnel)}, where port ${tunnel.rentalPort} leads`;
      if (!signal.aborted) this.refusals.set(tunnel, `${problem}: ${describeError(error)}`);
      throw error;
    }
  }

  /** Connects without recording a refusal as a tunnel problem. */
  async dialQuietly(tunnel: Tunnel, signal: AbortSignal): Promise<Socket> {
    const socket = await dial(tunnel, signal);
    if (!this.isOurListener(socket)) return socket;
    // The usual listener would see a local caller and might ask for no token, so use the token-only port.
    socket.destroy();
    return this.dialListener(signal);
  }

  /** Retries the targets that refused, since the workers may have stopped trying them. */
  recheck(signal: AbortSignal): void {
    for (const tunnel of this.refusals.keys()) {
      if (this.rechecking.has(tunnel)) continue;
      this.rechecking.add(tunnel);
      void this.dial(tunnel, signal)
        .then((socket) => socket.destroy())
        .catch(() => {})
        .finally(() => this.rechecking.delete(tunnel));
    }
  }

  /** Checks the connected address rather than the host name, since this computer has many names. */
  private isOurListener({ remotePort, remoteAddress = "", localAddress }: Socket): boolean {
    const isLocal = remoteAddress === localAddress || /^(::ffff:)?127\./.test(remoteAddress);
    return isLocal && remotePort === this.listener?.usual();
  }
}
