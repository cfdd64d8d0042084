import { z } from "zod";
import { acknowledgeAlert } from "@/server/alerts/acknowledge";
import { sendTestAlert } from "@/server/alerts/health";
import { alertsReport, alertsSchema, channelsReport } from "@/server/reports/alerts";
import { narrowed, poolFilter } from "@/server/reports/scope";
import { idSchema } from "@/server/reports/wire";
import { readProcedure, router, writeProcedure } from "../trpc";

export const alertsRouter = router({
  list: readProcedure
    .meta({
      rest: { method: "GET", path: "/api/alerts", summary: "The alerts that stand, and the latest to clear" },
    })
    .input(poolFilter.prefault({}))
    .output(alertsSchema)
    .query(async ({ ctx: { ctx }, input }) => alertsReport(await narrowed(ctx, input))),

  acknowledge: writeProcedure
    .meta({
      rest: { method: "POST", path: "/api/alerts/{id}/acknowledge", summary: "Stop an alert from repeating" },
    })
    .input(z.object({ id: idSchema }))
    .output(alertsSchema)
    .mutation(async ({ ctx: { ctx, actor }, input }) => {
      await acknowledgeAlert(ctx, input.id, actor);
      return alertsReport(ctx);
    }),

  channels: readProcedure.query(({ ctx: { ctx } }) => channelsReport(ctx)),

  test: writeProcedure
    .meta({
      rest: { method: "POST", path: "/api/alerts/test", summary: "Send a test message to every channel" },
    })
    .output(z.object({ results: z.array(z.object({ channel: z.string(), error: z.string().nullable() })) }))
    .mutation(async ({ ctx: { ctx } }) => ({ results: await sendTestAlert(ctx) })),
});
