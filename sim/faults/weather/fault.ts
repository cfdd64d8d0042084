import type { Random } from "@/sim/world/random";
import type { Harness } from "@/test/harness";
import type { Books } from "../books";
import type { Operator } from "../operator";
import type { Wire } from "./wire";

/** The parts of an episode that a fault may change. */
export interface Stage {
  harness: Harness;
  books: Books;
  wire: Wire;
  operator: Operator;
  random: Random;
  /** How far every process's clock is from the world's. */
  clockErrorMs: number;
  /** While above 0, a process that has died is not restarted. */
  outages: number;
}

/**
 * Begins a fault. One that lasts returns what ends it. A fault may pass without touching anything, so it calls
 * `hit` for each call, machine or process that it really strikes.
 */
export type Fault = (stage: Stage, hit: () => void) => (() => void) | undefined;
