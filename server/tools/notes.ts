import { Problem } from "@/server/core/errors";
import { plainText } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import { transaction } from "@/server/db/transaction";
import type { AgentNote } from "@/server/db/types";

export const NOTE_LIMITS = { count: 30, characters: 400 };

/** Adds a note, or returns the existing one that has the same text. */
export function addNote(core: Core, given: string): Promise<AgentNote> {
  const text = noteText(core, given);
  return transaction(core, async (tx) => {
    await tx.db.$executeRaw`LOCK TABLE "AgentNote" IN SHARE ROW EXCLUSIVE MODE`;
    const notes = await tx.db.agentNote.findMany();
    const same = notes.find((note) => note.text === text);
    if (same) return same;
    if (notes.length >= NOTE_LIMITS.count) {
      throw new Problem(409, "notes_full", `There are already ${NOTE_LIMITS.count} notes. Forget one first.`);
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

/** A note is kept to one line, so that it cannot pass itself off as another part of the prompt. */
function noteText(core: Core, given: string): string {
  const text = cleanedText(core, given, NOTE_LIMITS.characters).replace(/\s+/g, " ");
  if (!text) throw new Problem(400, "invalid_input", "A note needs some text.");
  return text;
}

export function cleanedText(core: Core, given: string, maxCharacters: number): string {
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
