import type { HostCondition } from "./condition";
import { FAULTS } from "./faults";

export interface HostProcess {
  name: string;
  command: string;
  cpuPercent: number;
  memoryGb: number;
}

/** What runs in the container, besides its shells. */
export function hostProcesses(host: HostCondition): HostProcess[] {
  const ended = (host.fault && FAULTS[host.fault.kind].ends) ?? [];
  const script = program("entrypoint.sh", "/bin/bash /usr/local/bin/entrypoint.sh", 0, 0.004);
  return [script, ...stageProcesses(host)].filter(({ name }) => !ended.includes(name));
}

function stageProcesses({ stage, lull, fault, jobsHeld }: HostCondition): HostProcess[] {
  if (stage === "parameters") {
    if (lull === "checksum")
      return [program("b2sum", "b2sum v28-stacked-proof-of-replication.params", 99, 0.01)];
    return [
      program("aria2c", "aria2c -x16 --continue https://parameters.example/v28.params", fault ? 1 : 21, 0.1),
    ];
  }
  const busy = !fault && (stage === "benchmark" || jobsHeld > 0);
  const daemon = program(
    "cuzk-daemon",
    "/usr/local/bin/cuzk-daemon --config /etc/cuzk.toml",
    busy ? 2_400 : 0.3,
    busy ? 223 : 74,
  );
  if (stage === "benchmark") return [daemon, program("cuzk-bench", "cuzk-bench batch --count 12", 0.1, 0.2)];
  return [daemon, program("curio", "curio run --nosync --db-password hunter2-hunter2", 3, 0.9)];
}

function program(name: string, command: string, cpuPercent: number, memoryGb: number): HostProcess {
  return { name, command, cpuPercent, memoryGb };
}
