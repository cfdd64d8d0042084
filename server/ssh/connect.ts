import { connect as connectSocket, type Socket } from "node:net";
import ssh2, { type Algorithms, type Client, type ClientErrorExtensions } from "ssh2";
import { describeError } from "@/server/core/errors";
import type { SshAddress } from "@/server/providers/types";
import { fingerprint } from "./keys";
import type { SshFailure, SshRefusal } from "./types";

interface Target {
  address: SshAddress;
  username: string;
  privateKey: string;
  hostKey: string | null;
  timeoutMs: number;
  signal: AbortSignal;
}

export interface Login {
  ok: true;
  client: Client;
  socket: Socket;
  hostKey: string;
  /** The whole key, as a line of `known_hosts` has it. */
  hostPublicKey: string;
}

type Attempt = Login | SshRefusal;

const ALGORITHMS: Algorithms = {
  // Without its native binding, ssh2 has OpenSSL's AES and only a far slower ChaCha20.
  cipher: [
    "aes128-gcm@openssh.com",
    "aes256-gcm@openssh.com",
    "aes128-ctr",
    "aes192-ctr",
    "aes256-ctr",
    "chacha20-poly1305@openssh.com",
  ],
  compress: ["none"],
};

/**
 * ssh2 sends the pings but never gives up. The connection's owner decides when it has been silent too long.
 */
const PINGS = { keepaliveInterval: 1_000, keepaliveCountMax: Number.MAX_SAFE_INTEGER };

/** Logs in at one address. The caller must destroy the client that it is given. */
export function connect(target: Target): Promise<Attempt> {
  const { address, username, privateKey, hostKey, timeoutMs, signal } = target;
  return new Promise((resolve) => {
    const client = new ssh2.Client();
    let socket: Socket | undefined;
    let shown = "";
    let hostPublicKey = "";

    const settle = (attempt: Attempt): void => {
      signal.removeEventListener("abort", onAbort);
      resolve(attempt);
    };
    const fail = (failure: SshFailure, reason: string): void => {
      settle({ ok: false, failure, message: `${address.host}:${address.port}: ${reason}` });
      socket?.destroy();
    };
    const onAbort = (): void => fail("timeout", "given up before it answered");
    const onError = (error: Error & ClientErrorExtensions): void => {
      if (hostKey && shown && shown !== hostKey) {
        fail("host_key_changed", `the host key changed from ${hostKey} to ${shown}`);
      } else if (error.level === "client-authentication") fail("key_refused", "our key was refused");
      else if (error.level === "client-timeout") fail("timeout", `no login within ${timeoutMs / 1_000} s`);
      else fail("unreachable", describeError(error));
    };
    const hostVerifier = (key: Buffer): boolean => {
      shown = fingerprint(key);
      const parsed = ssh2.utils.parseKey(key);
      if (!(parsed instanceof Error)) hostPublicKey = `${parsed.type} ${key.toString("base64")}`;
      return hostKey === null || shown === hostKey;
    };

    if (signal.aborted) return onAbort();
    signal.addEventListener("abort", onAbort);
    // `on`, not `once`: a timeout is followed by a second error, which would otherwise end the process.
    client.on("error", onError);
    client.on("close", () => fail("unreachable", "the connection was closed before the login"));
    try {
      const sock = connectSocket({ ...address, noDelay: true }).on("error", () => {});
      socket = sock;
      client.on("ready", () => settle({ ok: true, client, socket: sock, hostKey: shown, hostPublicKey }));
      const options = { username, privateKey, hostVerifier, readyTimeout: timeoutMs, algorithms: ALGORITHMS };
      client.connect({ sock, ...options, ...PINGS });
    } catch (error) {
      fail("unreachable", describeError(error));
    }
  });
}
