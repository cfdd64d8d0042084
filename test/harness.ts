import type { Db } from "@/server/db/types";
import { buildHarness, Harness, type HarnessOptions as Options } from "@/sim/virtual/harness";
import { testCore } from "./database";

export { scripts } from "@/sim/virtual/scripts";
export { Harness };

export interface HarnessOptions extends Options {
  /** A migrated, empty database. If this is left out, the test file's in-memory one is emptied and used. */
  db?: Db;
}

export function createHarness({ db, ...options }: HarnessOptions = {}): Promise<Harness> {
  return buildHarness((clock) => testCore({ clock, ...(db && { db }) }), options);
}
