import { get } from "node:http";
import type { Socket } from "node:net";
import type { Readable } from "node:stream";
import type { Client, ClientChannel } from "ssh2";
import type { CommandOutput } from "./types";

export const MAX_OUTPUT_BYTES = 128 * 1024;

export interface Session {
  client: Client;
  /** Settles when the time is up or the connection is lost. Every wait in the session ends with it. */
  ended: Promise<null>;
  close(): void;
}

export function openSession(client: Client, timeoutMs: number, signal: AbortSignal): Session {
  let end = (_: null): void => {};
  const ended = new Promise<null>((resolve) => {
    end = resolve;
  });
  const close = (): void => {
    clearTimeout(timer);
    signal.removeEventListener("abort", close);
    end(null);
    client.end().destroy();
  };
  const timer = setTimeout(close, timeoutMs);
  signal.addEventListener("abort", close);
  client.on("close", () => end(null));
  return { client, ended, close };
}

type Running = Pick<Session, "client" | "ended">;

export async function runCommand(session: Running, command: string): Promise<CommandOutput> {
  const channel = await openChannel(session, (opened) => session.client.exec(command, opened));
  if (!channel) return { text: "", complete: false };
  channel.stderr.resume();
  const output = await readBounded(session, channel);
  channel.close();
  return output;
}

/** The body of `GET /status` on a port inside the container; null unless it answers 200 in full. */
export async function fetchStatus(session: Session, port: number): Promise<string | null> {
  const channel = await openChannel(session, (opened) =>
    session.client.forwardOut("127.0.0.1", 0, "127.0.0.1", port, opened),
  );
  if (!channel) return null;
  const answered = new Promise<string | null>((resolve) => {
    const createConnection = (): Socket => channel as unknown as Socket;
    get({ host: "localhost", port, path: "/status", createConnection }, async (response) => {
      const body = await readBounded(session, response);
      resolve(response.statusCode === 200 && body.complete ? body.text : null);
    }).on("error", () => resolve(null));
  });
  return Promise.race([answered, session.ended]);
}

type Opened = (error: Error | undefined, channel: ClientChannel) => void;

function openChannel(session: Running, open: (opened: Opened) => void): Promise<ClientChannel | null> {
  // ssh2 throws, rather than calls back, once the connection is gone.
  const opening = new Promise<ClientChannel | null>((resolve) =>
    open((error, channel) => resolve(error ? null : channel.on("error", () => {}))),
  ).catch(() => null);
  return Promise.race([opening, session.ended]);
}

async function readBounded(session: Running, stream: Readable): Promise<CommandOutput> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  const reading = new Promise<boolean>((resolve) => {
    stream.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes <= MAX_OUTPUT_BYTES) return;
      // Pausing closes the SSH window, so that the host cannot go on sending.
      stream.pause().removeAllListeners("data");
      resolve(false);
    });
    stream.on("end", () => resolve(true)).on("error", () => resolve(false));
  });
  const complete = (await Promise.race([reading, session.ended])) ?? false;
  return { text: Buffer.concat(chunks).toString("utf8", 0, MAX_OUTPUT_BYTES), complete };
}
