import { z } from "zod";
import { chargesReport, chargesSchema } from "@/server/reports/charges";
import { costsCsv, costsReport, costsSchema, currentMonth, monthSchema } from "@/server/reports/costs";
import { readProcedure, router } from "../trpc";

const inMonth = readProcedure.input(
  z.object({ month: monthSchema.optional().describe("A UTC month as YYYY-MM; the present one if left out") }),
);

export const costsRouter = router({
  month: inMonth
    .meta({
      rest: { method: "GET", path: "/api/costs", summary: "A month's costs by day, machine and cause" },
    })
    .output(costsSchema)
    .query(({ ctx: { ctx }, input }) => costsReport(ctx, input.month ?? currentMonth(ctx))),

  charges: inMonth
    .meta({
      rest: {
        method: "GET",
        path: "/api/costs/charges",
        summary: "A month's costs beside vast.ai's charges",
      },
    })
    .output(chargesSchema)
    .query(({ ctx: { ctx }, input }) => chargesReport(ctx, input.month ?? currentMonth(ctx))),

  csv: inMonth.query(({ ctx: { ctx }, input }) => costsCsv(ctx, input.month ?? currentMonth(ctx))),
});
