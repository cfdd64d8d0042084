import { z } from "zod";
import { diagnoseNow } from "@/server/diagnosis/diagnose";
import { forgetHostKey } from "@/server/diagnosis/host-key";
import { readLogs } from "@/server/instances/logs";
import { instanceByVastId } from "@/server/instances/lookup";
import { diagnosisSchema, diagnosisView, instanceReport, readDiagnosis } from "@/server/reports/instance";
import { idSchema, timeSchema } from "@/server/reports/wire";
import { readProcedure, router, writeProcedure } from "../trpc";

const instance = z.object({ vast_id: z.number().int() });

const logQuery = instance.extend({
  search: z.string().max(200).optional().describe("Plain text, in any case"),
  source: z.string().max(400).optional(),
  limit: z.number().int().min(1).max(5_000).default(500),
});

const logs = z.object({
  lines: z.array(
    z.object({ source: z.string(), at: timeSchema.describe("When it arrived"), text: z.string() }),
  ),
  matches: z.number().describe("How many lines match in all; `lines` has the last of them"),
  sources: z.array(z.string()),
});

export const instanceRouter = router({
  detail: readProcedure
    .input(instance)
    .query(async ({ ctx: { ctx }, input }) =>
      instanceReport(ctx, await instanceByVastId(ctx, input.vast_id)),
    ),

  diagnose: writeProcedure
    .meta({
      rest: {
        method: "POST",
        path: "/api/instances/{vast_id}/diagnose",
        summary: "Look at an instance, and wait for the finding",
      },
    })
    .input(instance)
    .output(diagnosisSchema)
    .mutation(async ({ ctx: { ctx, actor }, input }) => {
      const { id } = await instanceByVastId(ctx, input.vast_id);
      return diagnosisView(await diagnoseNow(ctx, id, actor));
    }),

  diagnosis: readProcedure
    .meta({
      rest: { method: "GET", path: "/api/diagnoses/{id}", summary: "A past finding, with its evidence" },
    })
    .input(z.object({ id: idSchema }))
    .output(diagnosisSchema)
    .query(({ ctx: { ctx }, input }) => readDiagnosis(ctx, input.id)),

  logs: readProcedure
    .meta({
      rest: {
        method: "GET",
        path: "/api/instances/{vast_id}/logs",
        summary: "The logs that a worker pushed, and those saved before its destroy",
      },
    })
    .input(logQuery)
    .output(logs)
    .query(async ({ ctx: { ctx }, input: { vast_id, ...query } }) => {
      const found = await readLogs(ctx, (await instanceByVastId(ctx, vast_id)).id, query);
      return { ...found, lines: found.lines.map((line) => ({ ...line, at: line.at.toISOString() })) };
    }),

  forgetHostKey: writeProcedure
    .meta({
      rest: {
        method: "POST",
        path: "/api/instances/{vast_id}/forget-host-key",
        summary: "Trust the next SSH host key that an instance shows",
      },
    })
    .input(instance)
    .output(z.object({ ok: z.literal(true) }))
    .mutation(async ({ ctx: { ctx }, input }) => {
      await forgetHostKey(ctx, input.vast_id);
      return { ok: true };
    }),
});
