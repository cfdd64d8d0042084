import { CURIO_WORDS } from "./curio/words";
import { GENERIC_WORDS } from "./generic/words";
import type { Words, WorkloadName } from "./types";

export const WORDS: Record<WorkloadName, Words> = { curio: CURIO_WORDS, generic: GENERIC_WORDS };
