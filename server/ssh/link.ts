import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { Client, ClientChannel } from "ssh2";
import { withDeadline } from "@/server/core/abort";
import { SECOND_MS } from "@/server/core/clock";
import { join } from "./dial";
import { runCommand } from "./session";
import type { CommandOutput } from "./types";

/** How many tunnelled connections one rental may have open. */
export const MAX_CONNECTIONS = 256;

/** How much unread data one rental may leave in our memory before it is cut off. */
const MAX_BUFFERED_BYTES = 128 * 1024 * 1024;

const CHECK_MS = 250;

/**
 * This is five seconds, counted in checks so that a stall in our process does not look like a silent rental.
 */
const MAX_SILENT_CHECKS = 20;

const COMMAND_TIMEOUT_MS = 10 * SECOND_MS;

const LOOPBACK = "127.0.0.1";

/** Connects to the tunnel's target, for one connection that the rental has made. */
export type Dialler = (signal: AbortSignal) => Promise<Duplex>;

/** An SSH connection that is kept open, and the tunnels that it carries. */
export class Link {
  /** Settles, with the reason, when the connection has ended. */
  readonly closed: Promise<string>;
  private readonly ending = new AbortController();
  private readonly diallers = new Map<number, Dialler>();
  /** Each open channel, with its connection to the target once that is made. */
  private readonly channels = new Map<ClientChannel, Duplex | null>();

  constructor(
    private readonly client: Client,
    private readonly socket: Socket,
    readonly hostKey: string,
  ) {
    const { signal } = this.ending;
    this.closed = new Promise((resolve) => signal.addEventListener("abort", () => resolve(signal.reason)));
    this.watch();
    batchWrites(socket);
    client.on("error", (error) => this.close(error.message));
    socket.on("end", () => this.close("the rental closed it")).on("close", () => this.close("it was cut"));
    client.on("tcp connection", ({ destPort }, accept, reject) => {
      // The rental can only pick one of the ports that we forwarded. It can never choose the target address.
      const dialler = this.diallers.get(destPort);
      if (dialler && this.channels.size < MAX_CONNECTIONS) void this.carry(accept(), dialler);
      else reject();
    });
  }

  /** Asks the rental to listen on its loopback. False when it will not. */
  async forward(rentalPort: number, dialler: Dialler): Promise<boolean> {
    this.diallers.set(rentalPort, dialler);
    // ssh2 throws, rather than calls back, once the connection is gone.
    const answer = new Promise<boolean>((resolve) =>
      this.client.forwardIn(LOOPBACK, rentalPort, (error) => resolve(!error)),
    ).catch(() => false);
    const timer = setTimeout(() => this.close("it did not answer a request to listen"), COMMAND_TIMEOUT_MS);
    const listening = await Promise.race([answer, this.closed.then(() => false)]);
    clearTimeout(timer);
    if (!listening) this.diallers.delete(rentalPort);
    return listening;
  }

  get isOpen(): boolean {
    return !this.ending.signal.aborted;
  }

  isForwarding(rentalPort: number): boolean {
    return this.diallers.has(rentalPort);
  }

  /** A command that runs out of time leaves the connection as it is. */
  run(command: string): Promise<CommandOutput> {
    return withDeadline(COMMAND_TIMEOUT_MS, this.ending.signal, (signal) => {
      const ended = new Promise<null>((resolve) => signal.addEventListener("abort", () => resolve(null)));
      return runCommand({ client: this.client, ended }, command);
    });
  }

  close(reason: string): void {
    this.ending.abort(reason);
    this.socket.destroy();
    for (const [channel, near] of this.channels) {
      near?.unpipe(channel).destroy();
      channel.resume();
    }
  }

  /**
   * A connection counts toward the limit until both ends close, so a rental cannot evade it by never closing.
   */
  private async carry(channel: ClientChannel, dialler: Dialler): Promise<void> {
    const closing = (stream: Duplex): Promise<void> => new Promise((done) => stream.once("close", done));
    const farClosed = closing(channel);
    this.channels.set(channel, null);
    channel.on("error", () => {}).stderr.resume();
    const near = await dialler(this.ending.signal).catch(() => null);
    if (near && this.isOpen) {
      this.channels.set(channel, near);
      join(channel, near);
      // The channel may have closed while we were connecting, in which case `join` missed its close event.
      void farClosed.then(() => near.writableFinished && near.destroy());
      await closing(near);
    } else {
      near?.destroy();
      if (this.isOpen) channel.resume().close();
    }
    await farClosed;
    this.channels.delete(channel);
  }

  /**
   * Closes the link if it goes silent or buffers too much. Any byte counts as a sign of life, because the
   * answer to a ping can be queued behind data.
   */
  private watch(): void {
    let bytesRead = 0;
    let silentChecks = 0;
    const timer = setInterval(() => {
      silentChecks = this.socket.bytesRead === bytesRead ? silentChecks + 1 : 0;
      bytesRead = this.socket.bytesRead;
      let buffered = this.socket.writableLength;
      for (const channel of this.channels.keys()) buffered += channel.readableLength;
      if (silentChecks >= MAX_SILENT_CHECKS) this.close("it went silent");
      else if (buffered > MAX_BUFFERED_BYTES) this.close("too much of its data was left unread");
    }, CHECK_MS);
    void this.closed.then(() => clearInterval(timer));
  }
}

/** ssh2 writes each packet in three pieces. Sent as they come, each would be a system call and a TCP segment. */
function batchWrites(socket: Socket): void {
  const write = socket.write.bind(socket);
  socket.write = (data: Uint8Array): boolean => {
    if (socket.writableCorked === 0) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    return write(data);
  };
}
