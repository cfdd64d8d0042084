import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import type { WorldState } from "@/sim/world/state";

/** Change this name whenever the state's shape changes, so that an old file is ignored. */
const FILE = "world-1.bin";

/** A sandbox that runs for weeks forgets its oldest rentals, and their charges. */
const DESTROYED_KEPT = 2_000;

/** Undefined when there is none, or it cannot be read: a new world is better than no sandbox. */
export function loadWorld(dataDir: string): WorldState | undefined {
  try {
    return deserialize(readFileSync(join(dataDir, FILE))) as WorldState;
  } catch {
    return undefined;
  }
}

export function saveWorld(dataDir: string, state: WorldState): void {
  state.events.length = 0;
  state.destroyed.splice(0, state.destroyed.length - DESTROYED_KEPT);
  mkdirSync(dataDir, { recursive: true });
  const path = join(dataDir, FILE);
  writeFileSync(`${path}.new`, serialize(state), { mode: 0o600 });
  renameSync(`${path}.new`, path);
}
