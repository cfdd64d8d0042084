import { z } from "zod";
import { utcDay } from "@/server/core/clock";
import { actionFilterSchema } from "@/server/reports/actions";
import { actionsCsv } from "@/server/reports/actions-csv";
import { narrowed, poolFilter } from "@/server/reports/scope";
import { idSchema } from "@/server/reports/wire";
import { invalidInput } from "./errors";
import type { RawRoute } from "./types";

const querySchema = actionFilterSchema.extend({
  ...poolFilter.shape,
  vast_id: z.coerce.number().pipe(idSchema).optional(),
});

export const actionsExportRoute: RawRoute = {
  method: "GET",
  path: "/api/actions.csv",
  access: "read",
  summary: "The whole ledger as CSV, with the filters of `/api/actions`",
  contentType: "text/csv",
  async handle(request, { ctx }) {
    const filter = querySchema.safeParse(Object.fromEntries(new URL(request.url).searchParams));
    if (!filter.success) throw invalidInput(filter.error);
    return new Response(actionsCsv(await narrowed(ctx, filter.data), filter.data), {
      headers: {
        "content-type": "text/csv; charset=utf-8",
        "content-disposition": `attachment; filename="fleetwarden-activity-${utcDay(ctx.clock.now())}.csv"`,
      },
    });
  },
};
