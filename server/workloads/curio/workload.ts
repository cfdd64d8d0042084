import { dialect } from "@/server/providers/dialect";
import type { Workload } from "../types";
import { readDaemon } from "./daemon";
import { CURIO_DEFAULTS } from "./defaults";
import { CURIO_LOGS } from "./signatures";
import { CURIO_WORDS } from "./words";

export const curio: Workload = {
  defaults: CURIO_DEFAULTS,
  words: CURIO_WORDS,
  logs: CURIO_LOGS,
  // The images made for vast-manager expect this.
  unnamedMinJobsPerHour: 50,
  // Curio then stores the container's name as the machine's, by which we match the two.
  onstartPrefix: `export CURIO_NODE_NAME=$${dialect.variables.containerName}`,
  readDaemon,
};
