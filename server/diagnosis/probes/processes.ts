export interface Process {
  /** The program alone. Its arguments may hold secrets, and are not kept. */
  name: string;
  ageSeconds: number;
  cpuPercent: number;
  memoryKb: number;
}

const INTERPRETER = /^(?:(?:ba|da|z)?sh|python[\d.]*|node|perl|ruby)$/;
const FILE_NAME = /^[\w.+@:-]+$/;

/** A script goes by its own name, not its interpreter's. Code that is given inline has no name. */
export function programName(command: string): string {
  const words = command.replace(/ -[a-z]*o \w+/g, "").split(/ +/);
  const [program = "", ...rest] = words.map((word) => word.slice(word.lastIndexOf("/") + 1));
  const at = rest.findIndex((word) => !word.startsWith("-"));
  const isScript = INTERPRETER.test(program) && !/^-[a-z]*c$/.test(rest[at - 1] ?? "");
  const script = rest[at] ?? "";
  // A daemon may rewrite its title, as in "sshd: root@notty".
  return (isScript && FILE_NAME.test(script) ? script : program.replace(/:$/, "")).slice(0, 100);
}

/** `names` is one name, or several with `|` between them. */
export function isRunning(processes: Process[], names: string): boolean {
  return processes.some((process) => names.split("|").includes(process.name));
}

/** The age of the container's oldest process. */
export function upMinutes(processes: Process[]): number {
  return Math.max(0, ...processes.map((process) => process.ageSeconds)) / 60;
}

/** Checksums and builds write nothing for a long time, but they keep a core busy. */
export function isBusy(processes: Process[]): boolean {
  return processes.some((process) => process.cpuPercent >= 50);
}
