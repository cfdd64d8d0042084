import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe } from "vitest";
import { generatePrivateKey } from "@/server/ssh/keys";
import { freePort } from "./postgres-server";

const SSHD = ["/usr/sbin/sshd", "/usr/bin/sshd"].find(existsSync);

/** Skips the suite with a message if sshd is missing, or fails under FLEETWARDEN_REQUIRE_SERVICES. */
export function describeSshd(name: string, suite: () => void): void {
  const skip = (!SSHD || process.platform !== "linux") && !process.env.FLEETWARDEN_REQUIRE_SERVICES;
  if (skip) process.stderr.write(`Skipping "${name}": it needs OpenSSH's server, on Linux.\n`);
  describe.skipIf(skip)(name, suite);
}

/** A real sshd on a free loopback port, with a new host key, that lets the current user in with this key alone. */
export async function startSshd(publicKey: string, extraConfig: string[] = []) {
  const folder = mkdtempSync(join(tmpdir(), "fleetwarden-sshd-"));
  const file = (name: string, text: string) => {
    writeFileSync(join(folder, name), text, { mode: 0o600 });
    return join(folder, name);
  };
  const authorize = (key: string) => file("authorized_keys", `${key}\n`);
  const port = await freePort();
  const config = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${file("host_key", generatePrivateKey())}`,
    `AuthorizedKeysFile ${authorize(publicKey)}`,
    "AuthenticationMethods publickey",
    "PermitRootLogin prohibit-password",
    "PidFile none",
    "StrictModes no",
    // HOME is replaced so that none of the user's own start-up files is run.
    `SetEnv HOME=${folder} FLEETWARDEN_STATE_DIR=${join(folder, "state")}`,
    "PermitUserRC no",
    ...extraConfig,
  ];
  if (process.getuid?.() === 0) mkdirSync("/run/sshd", { recursive: true });
  const child = spawn(SSHD ?? "sshd", ["-D", "-e", "-f", file("config", config.join("\n"))]);
  await new Promise((resolve, reject) => {
    let log = "";
    child.stderr.on("data", (text) => {
      log += text;
      if (log.includes("Server listening")) resolve(null);
    });
    child.on("error", reject).on("exit", () => reject(new Error(`sshd did not start:\n${log}`)));
  });
  return {
    address: { host: "127.0.0.1", port },
    folder,
    authorize,
    /** A frozen server still accepts connections, but never answers them. */
    freeze: () => child.kill("SIGSTOP"),
    async stop() {
      child.kill("SIGKILL");
      await once(child, "exit");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
