import { z } from "zod";
import type { Core } from "@/server/db/core";
import { defineFact } from "@/server/db/facts";
import { withFleetLock } from "@/server/db/fleet-lock";
import type { AgentNote } from "@/server/db/types";
import { cleanedText, isChange, readNotes } from "@/server/tools/notes";
import { raiseTrigger } from "@/server/triggers/raise";

export const MEMORY_LIMITS = {
  objectivesCharacters: 4_000,
  snapshotCharacters: 1_000,
};

/** The fleet as the latest run saw it. */
const fleetSnapshotSchema = z.object({
  text: z.string(),
  atMs: z.number().nullable(),
  /** The problems that the latest run saw. A scheduled run does not call the model again for these. */
  troubles: z.array(z.string()),
  /** True when the operator has edited the snapshot and the model has not read the edit yet. */
  edited: z.boolean(),
});

export type FleetSnapshot = z.infer<typeof fleetSnapshotSchema>;

/** What the agent knows apart from its conversation. Resetting the conversation loses none of it. */
export interface Memory {
  objectives: string;
  notes: AgentNote[];
  snapshot: FleetSnapshot;
}

const objectivesFact = defineFact(
  "agent_objectives",
  z.string(),
  "Keep the queue within its wait target at the lowest cost. Tell me about anything that you cannot fix.",
  "The stored objectives are damaged. Change nothing, and ask the operator to write them again.",
);

export const snapshotFact = defineFact("agent_snapshot", fleetSnapshotSchema, {
  text: "",
  atMs: null,
  troubles: [],
  edited: false,
});

export async function readMemory(core: Core): Promise<Memory> {
  return {
    objectives: await objectivesFact.read(core),
    notes: await readNotes(core),
    snapshot: await snapshotFact.read(core),
  };
}

/** `previous` is the text that the editor began from. Without it, the edit replaces whatever is there. */
export function setObjectives(core: Core, text: string, previous?: string): Promise<void> {
  const objectives = cleanedText(core, text, MEMORY_LIMITS.objectivesCharacters);
  return withFleetLock(core, async (tx) => {
    if (!isChange(await objectivesFact.read(tx), objectives, previous)) return;
    await objectivesFact.write(tx, objectives);
    await raiseTrigger(tx, { kind: "event", detail: "The operator changed your objectives." });
  });
}

export function editSnapshot(core: Core, given: string, previous?: string): Promise<void> {
  const text = cleanedText(core, given, MEMORY_LIMITS.snapshotCharacters);
  return withFleetLock(core, async (tx) => {
    if (!isChange((await snapshotFact.read(tx)).text, text, previous)) return;
    await snapshotFact.write(tx, { text, atMs: tx.clock.now().getTime(), troubles: [], edited: true });
    tx.signals.changed();
  });
}
