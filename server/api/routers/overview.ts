import { readTimeline } from "@/server/agent/timeline";
import { overviewReport, overviewSchema } from "@/server/reports/overview";
import { narrowed, poolFilter } from "@/server/reports/scope";
import { readBanner } from "../banner";
import { readProcedure, router } from "../trpc";

export const overviewRouter = router({
  get: readProcedure
    .meta({ rest: { method: "GET", path: "/api/overview", summary: "How things stand, and what needs you" } })
    .input(poolFilter.prefault({}))
    .output(overviewSchema)
    .query(async ({ ctx: { ctx }, input }) => overviewReport(await narrowed(ctx, input))),

  banner: readProcedure.query(({ ctx: { ctx } }) => readBanner(ctx)),

  agent: readProcedure.query(async ({ ctx: { ctx } }) => {
    const { runs } = await readTimeline(ctx, { skipped: false, limit: 1 });
    return { on: ctx.llm !== null, run: runs[0] ?? null };
  }),
});
