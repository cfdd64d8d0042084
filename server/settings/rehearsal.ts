import { isDeepStrictEqual } from "node:util";
import { Problem } from "@/server/core/errors";
import type { SettingKey, Settings } from "./schema";

/** These settings choose what code runs. Variables such as `NODE_OPTIONS` or `PATH` can do that too. */
const RUNS_CODE: SettingKey[] = [
  "worker_command",
  "worker_ready_command",
  "worker_onstart",
  "worker_env",
  "worker_vars",
];

/** A rehearsal's workers run on Fleetwarden's own computer, and no token may choose what runs there. */
export function refuseChangeOfCode(before: Settings, next: Settings): void {
  const changed = RUNS_CODE.filter((key) => !isDeepStrictEqual(before[key], next[key]));
  if (changed.length === 0) return;
  throw new Problem(
    409,
    "fixed_in_rehearsal",
    `${changed.join(", ")}: a rehearsal runs its workers on this computer, so what they run is fixed when it starts. Start it again with another --worker-command or --settings file.`,
  );
}
