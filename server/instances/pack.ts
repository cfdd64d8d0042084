import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { PACKAGE_ROOT } from "@/server/core/package";
import { dialect } from "@/server/providers/dialect";
import { quoted, STATE_DIR } from "./on-machine";

const VARIABLE_PREFIX = "FLEETWARDEN_PACK_";

/** vast.ai does not say whether a variable's name counts toward its limit, so room is left for it. */
const PART_CHARACTERS = dialect.variables.maxCharactersEach - 24;

const WATCH_SCRIPTS = ["common.sh", "watch.sh"];
const SUPERVISOR_SCRIPTS = ["keep-log.sh", "report.sh", "processes.sh", "supervisor.sh"];

/** The line of the on-start script that joins the variables, unpacks them and runs worker/begin.sh. */
export const UNPACK = `eval "$(i=0; while printenv ${VARIABLE_PREFIX}$i; do i=$((i+1)); done | base64 -d | gzip -dc)"`;

/** What the supervisor is to run, and the ports that must listen first. */
export interface Supervision {
  command: string;
  readyCommand: string;
  tunnelPorts: number[];
}

/**
 * The scripts in worker/ are too long for vast.ai's on-start script, so they travel in numbered variables, as a
 * compressed shell script that writes them out. With nothing to supervise, only the watch is sent.
 */
export function packedVariables(supervision: Supervision | null): Record<string, string> {
  const scripts = supervision ? [...WATCH_SCRIPTS, ...SUPERVISOR_SCRIPTS] : WATCH_SCRIPTS;
  const files = {
    ...Object.fromEntries(scripts.map((name) => [name, script(name)])),
    ...(supervision && {
      command: supervision.command,
      "ready-command": supervision.readyCommand,
      "tunnel-ports": supervision.tunnelPorts.join(" "),
    }),
  };
  const unpacker = [
    `fleetwarden=${STATE_DIR}`,
    'mkdir -p "$fleetwarden"',
    ...Object.entries(files).map(([name, text]) => `printf %s ${quoted(text)} >"$fleetwarden/${name}"`),
    script("begin.sh"),
  ].join("\n");
  const packed = gzipSync(unpacker).toString("base64");
  const parts = packed.match(new RegExp(`.{1,${PART_CHARACTERS}}`, "g")) ?? [];
  return Object.fromEntries(parts.map((part, index) => [`${VARIABLE_PREFIX}${index}`, part]));
}

/** Reads a script without its comments, since every row of vast.ai's listing repeats a rental's variables. */
function script(name: string): string {
  const text = readFileSync(join(PACKAGE_ROOT, "worker", name), "utf8");
  return text.replaceAll("\r\n", "\n").replace(/^ *#.*\n/gm, "");
}
