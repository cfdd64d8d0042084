import ssh2, { type Client, type ClientErrorExtensions } from "ssh2";
import { describeError } from "@/server/core/errors";
import type { SshAddress } from "@/server/providers/vast/types";
import { fingerprint } from "./keys";
import type { SshFailure } from "./types";

interface Target {
  address: SshAddress;
  username: string;
  privateKey: string;
  hostKey: string | null;
  timeoutMs: number;
  signal: AbortSignal;
}

type Attempt =
  { ok: true; client: Client; hostKey: string } | { ok: false; failure: SshFailure; message: string };

/** Logs in at one address. The caller must destroy the client that it is given. */
export function connect(target: Target): Promise<Attempt> {
  const { address, username, privateKey, hostKey, timeoutMs, signal } = target;
  return new Promise((resolve) => {
    const client = new ssh2.Client();
    let shown = "";

    const settle = (attempt: Attempt): void => {
      signal.removeEventListener("abort", onAbort);
      resolve(attempt);
    };
    const fail = (failure: SshFailure, reason: string): void => {
      settle({ ok: false, failure, message: `${address.host}:${address.port}: ${reason}` });
      client.destroy();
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
      return hostKey === null || shown === hostKey;
    };

    if (signal.aborted) return onAbort();
    signal.addEventListener("abort", onAbort);
    // `on`, not `once`: a timeout is followed by a second error, which would otherwise end the process.
    client.on("error", onError);
    client.on("close", () => fail("unreachable", "the connection was closed before the login"));
    client.on("ready", () => {
      client.setNoDelay(true);
      settle({ ok: true, client, hostKey: shown });
    });
    try {
      client.connect({ ...address, username, privateKey, hostVerifier, readyTimeout: timeoutMs });
    } catch (error) {
      fail("unreachable", describeError(error));
    }
  });
}
