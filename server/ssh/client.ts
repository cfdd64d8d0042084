import pLimit from "p-limit";
import { connect } from "./connect";
import { publicKeyOf } from "./keys";
import { fetchStatus, openSession, runCommand } from "./session";
import type { SshFailure, SshResult, SshVisit } from "./types";

export interface SshClient {
  /** In OpenSSH's one-line form, to attach to each rental. */
  readonly publicKey: string;
  /** One connection, bounded in time and output. A failure is a result, never an error. */
  visit(visit: SshVisit): Promise<SshResult>;
}

export interface SshOptions {
  privateKey: string;
  username?: string;
  /** For each address, until the login is accepted. */
  connectMs?: number;
  /** For all of a visit's commands together. */
  sessionMs?: number;
  maxSessions?: number;
}

/** OpenSSH allows ten channels on a connection, and frees a closed one a moment late. */
const MAX_CHANNELS = 5;

/** When the addresses fail in different ways, the one that says most is reported. */
const MOST_TELLING: readonly SshFailure[] = ["key_refused", "host_key_changed", "timeout", "unreachable"];

export function createSshClient(options: SshOptions): SshClient {
  const { privateKey, username = "root", connectMs = 7_000, sessionMs = 10_000, maxSessions = 20 } = options;
  const sessions = pLimit(maxSessions);

  async function visit({ addresses, hostKey, commands, statusPort, signal }: SshVisit): Promise<SshResult> {
    const failures: { failure: SshFailure; message: string }[] = [];
    for (const address of addresses) {
      const attempt = await connect({ address, username, privateKey, hostKey, timeoutMs: connectMs, signal });
      if (!attempt.ok) {
        failures.push(attempt);
        continue;
      }
      const session = openSession(attempt.client, sessionMs, signal);
      try {
        const [statusBody, outputs] = await Promise.all([
          statusPort === null ? null : fetchStatus(session, statusPort),
          pLimit(MAX_CHANNELS).map(commands, (command) => runCommand(session, command)),
        ]);
        return { ok: true, hostKey: attempt.hostKey, outputs, statusBody };
      } finally {
        session.close();
      }
    }
    return {
      ok: false,
      failure: MOST_TELLING.find((kind) => failures.some(({ failure }) => failure === kind)) ?? "unreachable",
      message: failures.map(({ message }) => message).join("; ") || "vast.ai lists no SSH address for it",
    };
  }

  return { publicKey: publicKeyOf(privateKey), visit: (request) => sessions(visit, request) };
}
