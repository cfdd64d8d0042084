import { chargesReport, chargesSchema } from "@/server/reports/charges";
import { costsCsv, costsReport, costsSchema, currentMonth, monthSchema } from "@/server/reports/costs";
import { narrowed, poolFilter } from "@/server/reports/scope";
import { readProcedure, router } from "../trpc";

const inMonth = readProcedure.input(
  poolFilter.extend({
    month: monthSchema.optional().describe("A UTC month as YYYY-MM; the present one if left out"),
  }),
);

export const costsRouter = router({
  month: inMonth
    .meta({
      rest: { method: "GET", path: "/api/costs", summary: "A month's costs by day, machine and cause" },
    })
    .output(costsSchema)
    .query(async ({ ctx: { ctx }, input }) =>
      costsReport(await narrowed(ctx, input), input.month ?? currentMonth(ctx)),
    ),

  charges: inMonth
    .meta({
      rest: {
        method: "GET",
        path: "/api/costs/charges",
        summary: "A month's costs beside vast.ai's charges",
      },
    })
    .output(chargesSchema)
    .query(async ({ ctx: { ctx }, input }) =>
      chargesReport(await narrowed(ctx, input), input.month ?? currentMonth(ctx)),
    ),

  csv: inMonth.query(async ({ ctx: { ctx }, input }) =>
    costsCsv(await narrowed(ctx, input), input.month ?? currentMonth(ctx)),
  ),
});
