import type { Workload } from "../types";
import { GENERIC_DEFAULTS } from "./defaults";
import { GENERIC_WORDS } from "./words";

export const generic: Workload = {
  defaults: GENERIC_DEFAULTS,
  words: GENERIC_WORDS,
  logs: { faults: [], forgotten: [], outages: [], lines: {} },
};
