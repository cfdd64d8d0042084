import { z } from "zod";
import { diagnoseNow } from "@/server/diagnosis/diagnose";
import { forgetHostKey } from "@/server/diagnosis/host-key";
import { followLogs } from "@/server/instances/follow-logs";
import { readLogs, type StoredLine } from "@/server/instances/logs";
import { instanceByVastId } from "@/server/instances/lookup";
import { diagnosisSchema, diagnosisView, instanceReport, readDiagnosis } from "@/server/reports/instance";
import { idSchema, timeSchema } from "@/server/reports/wire";
import { readProcedure, router, writeProcedure } from "../trpc";
import type { ApiContext } from "../types";

const instance = z.object({ vast_id: z.number().int() });

const logQuery = instance.extend({
  search: z.string().max(200).optional().describe("Plain text, in any case"),
  source: z.string().max(400).optional(),
  since: z.iso
    .datetime({ offset: true, error: "expected a time in ISO 8601, such as 2026-01-31T08:00:00Z" })
    .transform((time) => new Date(time))
    .optional()
    .describe("Only lines that arrived after this time"),
  follow: z
    .boolean()
    .optional()
    .describe("Streams the lines, one JSON object to a line, until the instance is gone"),
  limit: z.number().int().min(1).max(5_000).default(500),
});

const logs = z.object({
  lines: z.array(
    z.object({ source: z.string(), at: timeSchema.describe("When it arrived"), text: z.string() }),
  ),
  matches: z.number().describe("How many lines match in all; `lines` has the last of them"),
  sources: z.array(z.string()),
});

type Line = z.infer<typeof logs>["lines"][number];

function lineView(line: StoredLine): Line {
  return { ...line, at: line.at.toISOString() };
}

/** Ends a followed log once its reader's token is revoked. */
async function* whileSignedIn(api: ApiContext, batches: AsyncIterable<StoredLine[]>): AsyncGenerator<Line[]> {
  for await (const lines of batches) {
    if (!(await api.isStillSignedIn())) return;
    yield lines.map(lineView);
  }
}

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
    .input(
      z.object({ id: idSchema, vast_id: idSchema.optional().describe("Refuses one of another instance") }),
    )
    .output(diagnosisSchema)
    .query(async ({ ctx: { ctx }, input: { id, vast_id } }) =>
      readDiagnosis(ctx, id, vast_id === undefined ? undefined : await instanceByVastId(ctx, vast_id)),
    ),

  logs: readProcedure
    .meta({
      rest: {
        method: "GET",
        path: "/api/instances/{vast_id}/logs",
        summary: "The logs that a worker pushed, and those saved before its destroy",
        follow: "instance.followLogs",
      },
    })
    .input(logQuery)
    .output(logs)
    .query(async ({ ctx: { ctx }, input: { vast_id, ...query } }) => {
      const found = await readLogs(ctx, (await instanceByVastId(ctx, vast_id)).id, query);
      return { ...found, lines: found.lines.map(lineView) };
    }),

  followLogs: readProcedure.input(logQuery).subscription(async ({ ctx: api, input, signal }) => {
    // It is looked up before the stream begins, so that an unknown id is answered with 404.
    const { id } = await instanceByVastId(api.ctx, input.vast_id);
    const stop = AbortSignal.any([api.ctx.shutdown, ...(signal ? [signal] : [])]);
    return whileSignedIn(api, followLogs(api.ctx, id, input, stop));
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
