import type { SshAddress } from "@/server/providers/types";

export interface SshDestination {
  /** Tried in turn: direct, then vast.ai's proxy. */
  addresses: SshAddress[];
  /** The fingerprint that the host must show; null on first use. */
  hostKey: string | null;
  signal: AbortSignal;
}

export interface SshVisit extends SshDestination {
  commands: string[];
  /** A port inside the container whose `/status` is fetched through the connection. */
  statusPort: number | null;
}

export interface CommandOutput {
  text: string;
  /** False when the command ran out of time or printed more than is kept. */
  complete: boolean;
}

export type SshFailure = "unreachable" | "timeout" | "key_refused" | "host_key_changed";

export interface SshRefusal {
  ok: false;
  failure: SshFailure;
  message: string;
}

export type SshResult =
  | {
      ok: true;
      hostKey: string;
      /** One for each command, in order. */
      outputs: CommandOutput[];
      /** Null when nothing answered on the port. */
      statusBody: string | null;
    }
  | SshRefusal;
