import { Problem } from "@/server/core/errors";
import { plainText } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import { transaction } from "@/server/db/transaction";
import type { AgentNote } from "@/server/db/types";

export const NOTE_LIMITS = { count: 30, characters: 400 };

/** This many of the latest forgotten notes can be brought back. */
const FORGOTTEN_KEPT = 30;

export function readNotes({ db }: Core): Promise<AgentNote[]> {
  return db.agentNote.findMany({ where: { forgottenAt: null }, orderBy: { id: "asc" } });
}

/** Latest first. */
export function readForgottenNotes({ db }: Core): Promise<AgentNote[]> {
  return db.agentNote.findMany({
    where: { forgottenAt: { not: null } },
    orderBy: [{ forgottenAt: "desc" }, { id: "desc" }],
  });
}

/** Adds a note, or returns the existing one that has the same text. A forgotten one is brought back. */
export function addNote(core: Core, given: string): Promise<AgentNote> {
  const text = noteText(core, given);
  return changeNotes(core, async (tx) => {
    const notes = await readNotes(tx);
    const same = notes.find((note) => note.text === text);
    if (same) return same;
    if (notes.length >= NOTE_LIMITS.count) {
      throw new Problem(409, "notes_full", `There are already ${NOTE_LIMITS.count} notes. Forget one first.`);
    }
    const forgotten = await tx.db.agentNote.findFirst({ where: { text } });
    const data = { text, updatedAt: tx.clock.now(), forgottenAt: null };
    return forgotten
      ? tx.db.agentNote.update({ where: { id: forgotten.id }, data })
      : tx.db.agentNote.create({ data });
  });
}

export function editNote(core: Core, id: number, given: string, previous?: string): Promise<void> {
  const text = noteText(core, given);
  return changeNotes(core, async (tx) => {
    if (!isChange((await findNote(tx, id)).text, text, previous)) return;
    await tx.db.agentNote.update({ where: { id }, data: { text, updatedAt: tx.clock.now() } });
  });
}

export function removeNote(core: Core, id: number): Promise<void> {
  return changeNotes(core, async (tx) => {
    await findNote(tx, id);
    const oldest = (await readForgottenNotes(tx)).slice(FORGOTTEN_KEPT - 1);
    await tx.db.agentNote.deleteMany({ where: { id: { in: oldest.map((note) => note.id) } } });
    await tx.db.agentNote.update({ where: { id }, data: { forgottenAt: tx.clock.now() } });
  });
}

/**
 * Says whether an edit changes the stored text. `previous` is the text that the editor began from, and the
 * edit is refused if it would overwrite someone else's.
 */
export function isChange(stored: string, text: string, previous: string | undefined): boolean {
  if (text === stored) return false;
  if (previous === undefined || previous === stored) return true;
  throw new Problem(
    409,
    "edit_conflict",
    "The text was changed while you were editing it, so yours was not saved. Read the new text, then save again.",
  );
}

function changeNotes<T>(core: Core, change: (tx: Core) => Promise<T>): Promise<T> {
  return transaction(core, async (tx) => {
    await tx.db.$executeRaw`LOCK TABLE "AgentNote" IN SHARE ROW EXCLUSIVE MODE`;
    tx.signals.changed();
    return change(tx);
  });
}

async function findNote({ db }: Core, id: number): Promise<AgentNote> {
  const note = await db.agentNote.findFirst({ where: { id, forgottenAt: null } });
  if (!note) throw new Problem(404, "no_such_note", `There is no note ${id}.`);
  return note;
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
