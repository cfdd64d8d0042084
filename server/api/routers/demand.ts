import { z } from "zod";
import { demandReport, demandSchema } from "@/server/reports/demand";
import { queueWorkers } from "@/server/reports/queue-workers";
import { narrowed, poolFilter } from "@/server/reports/scope";
import { readTimeline } from "@/server/reports/timeline";
import { readProcedure, router } from "../trpc";

const YEAR_MINUTES = 366 * 24 * 60;

export const demandRouter = router({
  get: readProcedure
    .meta({ rest: { method: "GET", path: "/api/demand", summary: "The queue, and its flags" } })
    .input(poolFilter.prefault({}))
    .output(demandSchema)
    .query(async ({ ctx: { ctx }, input }) => demandReport(await narrowed(ctx, input))),

  workers: readProcedure
    .input(poolFilter.prefault({}))
    .query(async ({ ctx: { ctx }, input }) => queueWorkers(await narrowed(ctx, input))),

  timeline: readProcedure
    .input(poolFilter.extend({ minutes: z.number().min(1).max(YEAR_MINUTES) }))
    .query(async ({ ctx: { ctx }, input }) => readTimeline(await narrowed(ctx, input), input.minutes)),
});
