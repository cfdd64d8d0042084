import { readTimeline } from "@/server/agent/timeline";
import { overviewReport, overviewSchema } from "@/server/reports/overview";
import { readBanner } from "../banner";
import { readProcedure, router } from "../trpc";

export const overviewRouter = router({
  get: readProcedure
    .meta({ rest: { method: "GET", path: "/api/overview", summary: "How things stand, and what needs you" } })
    .output(overviewSchema)
    .query(({ ctx: { ctx } }) => overviewReport(ctx)),

  banner: readProcedure.query(({ ctx: { ctx } }) => readBanner(ctx)),

  agent: readProcedure.query(async ({ ctx: { ctx } }) => {
    const { runs } = await readTimeline(ctx, { skipped: false, limit: 1 });
    return { on: ctx.llm !== null, run: runs[0] ?? null };
  }),
});
