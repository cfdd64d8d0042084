import { once } from "node:events";
import { connect, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { withDeadline } from "@/server/core/abort";
import { SECOND_MS } from "@/server/core/clock";

const DIAL_TIMEOUT_MS = 5 * SECOND_MS;

/** Connects to a tunnel's target on our side, or throws the reason why it cannot. */
export async function dial(target: { host: string; port: number }, signal: AbortSignal): Promise<Socket> {
  const { host, port } = target;
  const socket = connect({ host, port, allowHalfOpen: true, noDelay: true, keepAlive: true });
  socket.on("error", () => {});
  try {
    await withDeadline(DIAL_TIMEOUT_MS, signal, (deadline) => once(socket, "connect", { signal: deadline }));
    return socket;
  } catch (error) {
    socket.destroy();
    throw error instanceof Error && error.name === "AbortError" ? error.cause : error;
  }
}

/** Pipes two streams to each other. One may finish sending while it still reads, and no data is lost. */
export function join(far: Duplex, near: Duplex): void {
  far.pipe(near).pipe(far);
  const finish = (closed: Duplex, other: Duplex): void => {
    // Discard what the other stream still sends, since a stream that is not read to its end never closes.
    other.unpipe(closed).resume();
    if (other.writableFinished) other.destroy();
    else other.once("finish", () => other.destroy()).end();
  };
  far.once("close", () => finish(far, near));
  near.once("close", () => finish(near, far));
}
