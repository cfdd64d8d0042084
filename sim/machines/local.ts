import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "@/server/core/body";
import { type SupervisorStatus, supervisorStatus } from "@/server/instances/supervisor";
import type { Boot, Machine } from "./marketplace";

/** All that a machine is given of our own environment: what any program needs in order to run as this user. */
const INHERITED = ["PATH", "HOME", "USER", "LANG", "TMPDIR"];

/**
 * Runs the on-start script, and ends the machine when its input closes, which also happens when we are killed.
 * The worker then gets three seconds. The supervisor's `look` finds those of its processes that have left the group.
 */
const KEEPER = `
exec 3<&0 </dev/null
trap 'kill -s KILL 0' EXIT
sh -c "$1" 3<&- &
trap '' TERM
read -r _ <&3
folder=$FLEETWARDEN_STATE_DIR members=' '
: >"$folder/hold"
. "$folder/processes.sh"
for _ in 1 2 3; do look || exit; sleep 1; done
look && kill -s KILL $members
`;

/** What the supervisor says of its worker. */
export type WorkerStatus = SupervisorStatus & { vastId: number; logPath: string };

/** Machines that are processes on this computer: they share its folder and its network, and have no SSH. */
export class LocalMachines {
  private readonly stateFolders = new Map<number, string>();
  private isHeld = false;

  /** Each machine gets a state folder inside `folder`. */
  constructor(private readonly folder: string) {}

  readonly launch = async ({ vastId, onstart, env }: Boot): Promise<Machine> => {
    const state = join(this.folder, String(vastId));
    mkdirSync(state, { recursive: true, mode: 0o700 });
    this.applyHold(state);
    const inherited = Object.fromEntries(INHERITED.map((name) => [name, process.env[name]]));
    const output = openSync(join(state, "onstart.log"), "a");
    const keeper = spawn("/bin/sh", ["-c", KEEPER, "fleetwarden-machine", onstart], {
      env: { ...inherited, ...env, FLEETWARDEN_STATE_DIR: state } as unknown as NodeJS.ProcessEnv,
      stdio: ["pipe", output, output],
      // In a group of its own, which a Ctrl-C at the terminal does not reach.
      detached: true,
    });
    const exited = new Promise((resolve) => keeper.on("exit", resolve));
    await once(keeper, "spawn").finally(() => closeSync(output));
    this.stateFolders.set(vastId, state);
    return {
      sshPort: null,
      output: () => textOf(join(state, "onstart.log")) + textOf(join(state, "log")),
      end: async () => {
        this.stateFolders.delete(vastId);
        keeper.stdin?.destroy();
        await exited;
      },
    };
  };

  /** While machines are held, each worker gets one TERM and none is started. */
  hold(isHeld: boolean): void {
    this.isHeld = isHeld;
    for (const state of this.stateFolders.values()) this.applyHold(state);
  }

  /** A machine whose supervisor has not begun is left out. */
  workers(): WorkerStatus[] {
    return [...this.stateFolders].flatMap(([vastId, state]) => {
      const status = supervisorStatus.safeParse(parseJson(textOf(join(state, "status")))).data;
      return status ? [{ ...status, vastId, logPath: join(state, "log") }] : [];
    });
  }

  private applyHold(state: string): void {
    if (this.isHeld) writeFileSync(join(state, "hold"), "");
    else rmSync(join(state, "hold"), { force: true });
  }
}

export function isRunning({ state }: WorkerStatus): boolean {
  return ["loading", "ready", "finishing"].includes(state);
}

function textOf(path: string): string {
  return existsSync(path) ? readFileSync(path, "utf8") : "";
}
