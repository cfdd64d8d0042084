import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { SshAddress } from "@/server/providers/types";
import { connect } from "@/server/ssh/connect";
import { oneLine } from "./billing-text";

const CONNECT_MS = 10_000;
const HOST_NAME = /^[\w:][\w.:-]*$/;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** The name under which OpenSSH looks the host key up, whichever address it uses. */
const ALIAS = "rental";

/**
 * The host is a stranger, so none of the operator's own SSH configuration applies: it could forward their agent,
 * offer their keys, or put the host's address into a shell command.
 */
const OPTIONS = [
  "IdentityFile=key",
  "IdentitiesOnly=yes",
  "IdentityAgent=none",
  "PreferredAuthentications=publickey",
  `HostKeyAlias=${ALIAS}`,
  "UserKnownHostsFile=known_hosts",
  "GlobalKnownHostsFile=/dev/null",
  "StrictHostKeyChecking=yes",
  "CheckHostIP=no",
  "ServerAliveInterval=15",
].flatMap((option) => ["-o", option]);

export interface ShellTarget {
  addresses: SshAddress[];
  /** The recorded fingerprint, or null if Fleetwarden has not logged in yet. */
  hostKey: string | null;
  username: string;
  privateKey: string;
}

/** Runs OpenSSH's client on this terminal, and returns its exit status. */
export async function openShell(target: ShellTarget, command: string[]): Promise<number> {
  const { address, hostPublicKey } = await findHost(target);
  const folder = await mkdtemp(join(tmpdir(), "fleetwarden-ssh-"));
  try {
    await writeFile(join(folder, "key"), target.privateKey, { mode: 0o600 });
    await writeFile(join(folder, "known_hosts"), `${ALIAS} ${hostPublicKey}\n`);
    const login = ["-l", target.username, "-p", String(address.port), "--", address.host];
    return await runSsh(["-F", "/dev/null", ...OPTIONS, ...login, ...command], folder);
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** Only a fingerprint is recorded, and OpenSSH needs the whole key. A first login gets it, and finds an address that works. */
async function findHost(target: ShellTarget): Promise<{ address: SshAddress; hostPublicKey: string }> {
  const refusals: string[] = [];
  for (const address of target.addresses) {
    if (!HOST_NAME.test(address.host)) {
      refusals.push(`"${address.host}" is not a host's name`);
      continue;
    }
    const login = await connect({
      ...target,
      address,
      timeoutMs: CONNECT_MS,
      signal: new AbortController().signal,
    });
    if (login.ok) {
      login.socket.destroy();
      if (target.hostKey === null) console.error(`No host key is recorded yet. It shows ${login.hostKey}.`);
      return { address, hostPublicKey: login.hostPublicKey };
    }
    refusals.push(login.message);
  }
  throw new Error(
    `Cannot log in: ${oneLine(refusals.join("; ")) || "vast.ai lists no SSH address for it yet"}.`,
  );
}

async function runSsh(args: string[], folder: string): Promise<number> {
  const child = spawn("ssh", args, { cwd: folder, stdio: "inherit" });
  // A signal ends the client and not this process, which still has the copy of the key to delete.
  const passOn = (signal: NodeJS.Signals): void => void child.kill(signal);
  for (const signal of SIGNALS) process.on(signal, passOn);
  try {
    const [status] = await once(child, "exit");
    return status ?? 255;
  } catch (error) {
    throw new Error("Cannot run `ssh`. Install OpenSSH's client", { cause: error });
  } finally {
    for (const signal of SIGNALS) process.off(signal, passOn);
  }
}
