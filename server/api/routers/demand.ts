import { z } from "zod";
import { demandReport, demandSchema, queueWorkers } from "@/server/reports/demand";
import { readTimeline } from "@/server/reports/timeline";
import { readProcedure, router } from "../trpc";

const YEAR_MINUTES = 366 * 24 * 60;

export const demandRouter = router({
  get: readProcedure
    .meta({ rest: { method: "GET", path: "/api/demand", summary: "The queue, and its flags" } })
    .output(demandSchema)
    .query(({ ctx: { ctx } }) => demandReport(ctx)),

  workers: readProcedure.query(({ ctx: { ctx } }) => queueWorkers(ctx)),

  timeline: readProcedure
    .input(z.object({ minutes: z.number().min(1).max(YEAR_MINUTES) }))
    .query(({ ctx: { ctx }, input }) => readTimeline(ctx, input.minutes)),
});
