import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { PACKAGE_ROOT } from "@/server/core/package";
import { generatePrivateKey } from "@/server/ssh/keys";
import { forwardPort } from "@/sim/machines/forward";
import type { Boot, Machine } from "@/sim/machines/marketplace";
import { findProgram } from "./programs";

const UNSHARE = ["--net", "--mount", "--uts", "--pid", "--fork", "--kill-child"];
const PATH = `${dirname(process.execPath)}:/usr/sbin:/usr/bin:/sbin:/bin`;

export const WALLS_NEED = "root on Linux, with unshare, ip, socat, curl and OpenSSH's server";

export function canBuildWalls(): boolean {
  const programs = ["unshare", "ip", "socat", "curl", "sshd"];
  return programs.every(findProgram) && spawnSync("unshare", [...UNSHARE, "true"]).status === 0;
}

/** Makes a throwaway copy of this system, which sees the checkout and Node, and shares only the `door` folder. */
const BUILD = `
set -e
folder=$1; shift
ip link set lo up
hostname "$VAST_CONTAINERLABEL"
mount -t tmpfs tmpfs "$folder/scratch"
cd "$folder/scratch"
mkdir upper work root
mount -t overlay overlay -o lowerdir=/,upperdir=upper,workdir=work root
mount -t tmpfs tmpfs root/tmp
mount -t proc proc root/proc
mount --rbind /dev root/dev
mkdir -p root/door root/run/sshd
mount --bind "$folder/door" root/door
for path; do mkdir -p "root$path" && mount --bind -o ro "$path" "root$path"; done
exec chroot root bash /door/init
`;

/**
 * The machine's first process, which runs until its input closes. The machine can reach only vast.ai's API by
 * itself. As on vast.ai, SSH sessions get none of its variables.
 */
const init = (vastPort: string) => `
env -i PATH="$PATH" socat UNIX-LISTEN:/door/ssh,fork EXEC:"$(command -v sshd) -i -f /door/sshd_config",nofork &
socat TCP-LISTEN:${vastPort},bind=127.0.0.1,fork UNIX-CONNECT:/door/vast &
bash /door/onstart &
read -r _
`;

const SSHD_CONFIG = `
HostKey /door/host_key
AuthorizedKeysFile /door/authorized_keys
AuthenticationMethods publickey
PermitRootLogin prohibit-password
PermitUserRC no
StrictModes no
SetEnv HOME=/door
`;

/** A machine that runs the on-start script as root beside OpenSSH, in a network that holds only its own loopback. */
export async function launchWalled({ onstart, env, vastUrl, authorizedKeys }: Boot): Promise<Machine> {
  const folder = mkdtempSync(join(tmpdir(), "fleetwarden-machine-"));
  const door = (name: string) => join(folder, "door", name);
  for (const name of ["door", "scratch"]) mkdirSync(join(folder, name));
  const vastPort = new URL(vastUrl).port;
  const files = { onstart, init: init(vastPort), sshd_config: SSHD_CONFIG, host_key: generatePrivateKey() };
  for (const [name, text] of Object.entries(files)) writeFileSync(door(name), text, { mode: 0o600 });

  const toVast = await forwardPort(door("vast"), () => ({ host: "127.0.0.1", port: Number(vastPort) }));
  const toSsh = await forwardPort(0, () => {
    writeFileSync(door("authorized_keys"), authorizedKeys().join("\n"));
    return { path: door("ssh") };
  });
  const visible = [PACKAGE_ROOT, dirname(process.execPath)];
  const child = spawn("unshare", [...UNSHARE, "sh", "-c", BUILD, "machine", folder, ...visible], {
    env: { PATH, HOME: "/door", ...env } as unknown as NodeJS.ProcessEnv,
  });
  const closed = once(child, "close");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      output += text;
    });
  }
  return {
    sshPort: toSsh.port,
    output: () => output,
    async end() {
      child.stdin.destroy();
      await closed;
      toSsh.close();
      toVast.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
