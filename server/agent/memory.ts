import { Problem } from "@/server/core/errors";
import { plainText } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import { defineFact } from "@/server/db/facts";
import { transaction } from "@/server/db/transaction";
import type { AgentNote } from "@/server/db/types";
import { raiseTrigger } from "@/server/triggers/raise";

export const MEMORY_LIMITS = {
  objectivesCharacters: 4_000,
  notes: 30,
  noteCharacters: 400,
  snapshotCharacters: 1_000,
};

/** The fleet as the latest run saw it. */
export interface FleetSnapshot {
  text: string;
  atMs: number | null;
  /** The troubles that stood then. The fast path does not wake the model for them again. */
  troubles: string[];
  /** The operator has rewritten it, and the model has yet to read that. */
  edited: boolean;
}

/** What the agent knows apart from its conversation, so that a reset loses none of it (rule 10). */
export interface Memory {
  objectives: string;
  notes: AgentNote[];
  snapshot: FleetSnapshot;
}

const objectivesFact = defineFact(
  "agent_objectives",
  "Keep the queue within its wait target at the lowest cost. Tell me about anything that you cannot fix.",
);

export const snapshotFact = defineFact<FleetSnapshot>("agent_snapshot", {
  text: "",
  atMs: null,
  troubles: [],
  edited: false,
});

export async function readMemory(core: Core): Promise<Memory> {
  return {
    objectives: await objectivesFact.read(core),
    notes: await core.db.agentNote.findMany({ orderBy: { id: "asc" } }),
    snapshot: await snapshotFact.read(core),
  };
}

export function setObjectives(core: Core, text: string): Promise<void> {
  const objectives = cleaned(core, text, MEMORY_LIMITS.objectivesCharacters);
  return transaction(core, async (tx) => {
    await objectivesFact.write(tx, objectives);
    await raiseTrigger(tx, { kind: "event", detail: "The operator changed your objectives." });
  });
}

export async function editSnapshot(core: Core, text: string): Promise<void> {
  await snapshotFact.write(core, {
    text: cleaned(core, text, MEMORY_LIMITS.snapshotCharacters),
    atMs: core.clock.now().getTime(),
    troubles: [],
    edited: true,
  });
  core.signals.changed();
}

/** Saying the same thing twice keeps one note. */
export function addNote(core: Core, given: string): Promise<AgentNote> {
  const text = noteText(core, given);
  return transaction(core, async (tx) => {
    await tx.db.$executeRaw`LOCK TABLE "AgentNote" IN SHARE ROW EXCLUSIVE MODE`;
    const notes = await tx.db.agentNote.findMany();
    const same = notes.find((note) => note.text === text);
    if (same) return same;
    if (notes.length >= MEMORY_LIMITS.notes) {
      throw new Problem(
        409,
        "notes_full",
        `There are already ${MEMORY_LIMITS.notes} notes. Forget one first.`,
      );
    }
    tx.signals.changed();
    return tx.db.agentNote.create({ data: { text, updatedAt: tx.clock.now() } });
  });
}

export async function editNote(core: Core, id: number, text: string): Promise<void> {
  const data = { text: noteText(core, text), updatedAt: core.clock.now() };
  assertFound(id, await core.db.agentNote.updateMany({ where: { id }, data }));
  core.signals.changed();
}

export async function removeNote(core: Core, id: number): Promise<void> {
  assertFound(id, await core.db.agentNote.deleteMany({ where: { id } }));
  core.signals.changed();
}

function assertFound(id: number, { count }: { count: number }): void {
  if (count === 0) throw new Problem(404, "no_such_note", `There is no note ${id}.`);
}

/** One line, so that a note cannot pass itself off as another part of the prompt. */
function noteText(core: Core, given: string): string {
  const text = cleaned(core, given, MEMORY_LIMITS.noteCharacters).replace(/\s+/g, " ");
  if (!text) throw new Problem(400, "invalid_input", "A note needs some text.");
  return text;
}

function cleaned(core: Core, given: string, maxCharacters: number): string {
  const text = plainText(given).trim();
  if (text.length > maxCharacters) {
    throw new Problem(
      400,
      "too_long",
      `The text has ${text.length} characters; the limit is ${maxCharacters}.`,
    );
  }
  return core.secrets.redact(text);
}
