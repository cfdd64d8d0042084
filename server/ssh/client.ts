import { addAbortListener } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import pLimit from "p-limit";
import { connect, type Login } from "./connect";
import { publicKeyOf } from "./keys";
import { Link } from "./link";
import { fetchStatus, openSession, runCommand } from "./session";
import type { SshDestination, SshFailure, SshRefusal, SshResult, SshVisit } from "./types";

export interface SshClient {
  /** In OpenSSH's one-line form, to attach to each rental. */
  readonly publicKey: string;
  /** One connection, bounded in time and output. A failure is a result, never an error. */
  visit(visit: SshVisit): Promise<SshResult>;
  /** Opens a connection that stays until it is closed or lost. The signal only cancels the login. */
  link(destination: SshDestination): Promise<{ ok: true; link: Link } | SshRefusal>;
}

export interface SshOptions {
  privateKey: string;
  username?: string;
  /** The time allowed at each address for the login to be accepted. */
  connectMs?: number;
  /** The time allowed for all of a visit's commands together. */
  sessionMs?: number;
  maxSessions?: number;
}

/** OpenSSH allows ten channels on a connection, and frees a closed one a moment late. */
const MAX_CHANNELS = 5;

const HEAD_START_MS = 2_000;

/** When the addresses fail in different ways, the one that says most is reported. */
const MOST_TELLING: readonly SshFailure[] = ["key_refused", "host_key_changed", "timeout", "unreachable"];

export function createSshClient(options: SshOptions): SshClient {
  const { privateKey, username = "root", connectMs = 7_000, sessionMs = 10_000, maxSessions = 20 } = options;
  const sessions = pLimit(maxSessions);

  /** Tries the addresses in turn. If one is slow to answer, the next is tried in parallel with it. */
  async function logIn({ addresses, hostKey, signal }: SshDestination): Promise<Login | SshRefusal> {
    const won = new AbortController();
    const giveUp = (): void => won.abort();
    const listening = addAbortListener(signal, giveUp);
    if (signal.aborted) giveUp();
    const attempts: Promise<Login | SshRefusal>[] = [];
    for (const address of addresses) {
      const target = { address, username, privateKey, hostKey, timeoutMs: connectMs, signal: won.signal };
      const attempt = connect(target).then((result) => {
        if (result.ok) won.abort();
        return result;
      });
      attempts.push(attempt);
      await Promise.race([attempt, delay(HEAD_START_MS, null, { ref: false })]);
      if (won.signal.aborted) break;
    }
    const results = await Promise.all(attempts);
    listening[Symbol.dispose]();
    const [login, ...spare] = results.filter((result) => result.ok);
    for (const { socket } of spare) socket.destroy();
    return login ?? mostTelling(results.filter((result) => !result.ok));
  }

  async function visit({ commands, statusPort, ...destination }: SshVisit): Promise<SshResult> {
    const login = await logIn(destination);
    if (!login.ok) return login;
    const session = openSession(login.client, sessionMs, destination.signal);
    try {
      const [statusBody, outputs] = await Promise.all([
        statusPort === null ? null : fetchStatus(session, statusPort),
        pLimit(MAX_CHANNELS).map(commands, (command) => runCommand(session, command)),
      ]);
      return { ok: true, hostKey: login.hostKey, outputs, statusBody };
    } finally {
      session.close();
    }
  }

  return {
    publicKey: publicKeyOf(privateKey),
    visit: (request) => sessions(visit, request),
    async link(destination) {
      const login = await logIn(destination);
      return login.ok ? { ok: true, link: new Link(login.client, login.socket, login.hostKey) } : login;
    },
  };
}

function mostTelling(refusals: readonly SshRefusal[]): SshRefusal {
  return {
    ok: false,
    failure: MOST_TELLING.find((kind) => refusals.some(({ failure }) => failure === kind)) ?? "unreachable",
    message: refusals.map(({ message }) => message).join("; ") || "vast.ai lists no SSH address for it",
  };
}
