import type { SshAddress } from "@/server/providers/types";
import type { SshClient } from "@/server/ssh/client";
import type { SshFailure, SshRefusal, SshResult, SshVisit } from "@/server/ssh/types";
import type { HostCondition } from "./condition";
import { answerCommand } from "./shell";
import { cuzkStatus, STATUS_PORT } from "./status";

const PUBLIC_KEY =
  "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA simulated";

/** An SSH client with no sockets or timers, so a seed replays exactly. A null host refuses the connection. */
export function createMemorySsh(hostAt: (address: SshAddress) => HostCondition | null): SshClient {
  return {
    publicKey: PUBLIC_KEY,
    async visit(visit) {
      const host = visit.addresses.map(hostAt).find((found) => found && found.ssh !== "refused");
      return host ? answer(host, visit) : failed("unreachable", "the connection was refused");
    },
    link: async () => failed("unreachable", "a simulated host keeps no connection open"),
  };
}

function answer(host: HostCondition, { hostKey, commands, statusPort }: SshVisit): SshResult {
  const shown = host.ssh === "key_changed" ? "SHA256:changed" : "SHA256:original";
  if (host.ssh === "hangs") return failed("timeout", "no login in time");
  if (hostKey !== null && hostKey !== shown) return failed("host_key_changed", "the host key changed");
  if (!host.authorizedKeys.includes(PUBLIC_KEY)) return failed("key_refused", "our key was refused");
  return {
    ok: true,
    hostKey: shown,
    outputs: commands.map((command) => ({ text: answerCommand(host, command), complete: true })),
    statusBody: statusPort === STATUS_PORT ? cuzkStatus(host) : null,
  };
}

function failed(failure: SshFailure, message: string): SshRefusal {
  return { ok: false, failure, message };
}
