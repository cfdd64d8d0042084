import { z } from "zod";
import { editSnapshot, MEMORY_LIMITS, readMemory, setObjectives } from "@/server/agent/memory";
import { MAX_NEXT_RUN_ID, nextRunId, setNextRunId } from "@/server/agent/run-counter";
import type { Core } from "@/server/db/core";
import { transaction } from "@/server/db/transaction";
import { idSchema, iso, timeSchema } from "@/server/reports/wire";
import { addNote, editNote, NOTE_LIMITS, readForgottenNotes, removeNote } from "@/server/tools/notes";
import { readProcedure, router, writeProcedure } from "../trpc";

const memorySchema = z.object({
  objectives: z.string(),
  notes: z.array(z.object({ id: z.number(), text: z.string(), updated_at: timeSchema })),
  forgotten_notes: z
    .array(z.object({ id: z.number(), text: z.string() }))
    .describe("Latest first. Adding a note with the same text brings it back"),
  fleet_snapshot: z.string().describe("The fleet as the latest run saw it"),
  fleet_snapshot_at: timeSchema.nullable(),
  next_run_id: z.number(),
  limits: z.object({
    objectives_characters: z.number(),
    notes: z.number(),
    note_characters: z.number(),
    fleet_snapshot_characters: z.number(),
  }),
});

const noteText = z.string().max(NOTE_LIMITS.characters);
const previous = z
  .string()
  .optional()
  .describe("The text that you began from. If it has changed since, the answer is 409 `edit_conflict`");

async function memoryView(core: Core): Promise<z.infer<typeof memorySchema>> {
  const { objectives, notes, snapshot } = await readMemory(core);
  return {
    objectives,
    notes: notes.map(({ id, text, updatedAt }) => ({ id, text, updated_at: updatedAt.toISOString() })),
    forgotten_notes: (await readForgottenNotes(core)).map(({ id, text }) => ({ id, text })),
    fleet_snapshot: snapshot.text,
    fleet_snapshot_at: iso(snapshot.atMs),
    next_run_id: await nextRunId(core),
    limits: {
      objectives_characters: MEMORY_LIMITS.objectivesCharacters,
      notes: NOTE_LIMITS.count,
      note_characters: NOTE_LIMITS.characters,
      fleet_snapshot_characters: MEMORY_LIMITS.snapshotCharacters,
    },
  };
}

/** Every change answers with the memory as it then stands. */
export const agentMemoryRouter = router({
  read: readProcedure
    .meta({ rest: { method: "GET", path: "/api/agent/memory", summary: "What a reset does not erase" } })
    .output(memorySchema)
    .query(({ ctx: { ctx } }) => memoryView(ctx)),

  update: writeProcedure
    .meta({ rest: { method: "PATCH", path: "/api/agent/memory", summary: "Edits the agent's memory" } })
    .input(
      z.strictObject({
        objectives: z.string().max(MEMORY_LIMITS.objectivesCharacters).optional(),
        previous_objectives: previous,
        fleet_snapshot: z.string().max(MEMORY_LIMITS.snapshotCharacters).optional(),
        previous_fleet_snapshot: previous,
        next_run_id: z.int().max(MAX_NEXT_RUN_ID).optional().describe("It can only move forward"),
      }),
    )
    .output(memorySchema)
    .mutation(({ ctx: { ctx }, input }) =>
      transaction(ctx, async (tx) => {
        if (input.next_run_id !== undefined) await setNextRunId(tx, input.next_run_id);
        if (input.objectives !== undefined)
          await setObjectives(tx, input.objectives, input.previous_objectives);
        if (input.fleet_snapshot !== undefined)
          await editSnapshot(tx, input.fleet_snapshot, input.previous_fleet_snapshot);
        return memoryView(tx);
      }),
    ),

  addNote: writeProcedure
    .meta({ rest: { method: "POST", path: "/api/agent/notes", summary: "Adds a note", status: 201 } })
    .input(z.object({ text: noteText }))
    .output(memorySchema)
    .mutation(({ ctx: { ctx }, input }) => addNote(ctx, input.text).then(() => memoryView(ctx))),

  editNote: writeProcedure
    .meta({ rest: { method: "PATCH", path: "/api/agent/notes/{id}", summary: "Rewrites a note" } })
    .input(z.object({ id: idSchema, text: noteText, previous_text: previous }))
    .output(memorySchema)
    .mutation(({ ctx: { ctx }, input }) =>
      editNote(ctx, input.id, input.text, input.previous_text).then(() => memoryView(ctx)),
    ),

  removeNote: writeProcedure
    .meta({ rest: { method: "POST", path: "/api/agent/notes/{id}/forget", summary: "Deletes a note" } })
    .input(z.object({ id: idSchema }))
    .output(memorySchema)
    .mutation(({ ctx: { ctx }, input }) => removeNote(ctx, input.id).then(() => memoryView(ctx))),
});
