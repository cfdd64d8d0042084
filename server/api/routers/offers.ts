import { z } from "zod";
import { requestAction } from "@/server/actions/gate";
import { banHost, liftBan } from "@/server/market/bans";
import { findOffersOf } from "@/server/market/offers";
import { refreshOffers } from "@/server/market/survey";
import { banSchema, hostRecords, listBans } from "@/server/reports/hosts";
import { offersReport, offersSchema } from "@/server/reports/offers";
import { inExistingPool, poolChoice } from "@/server/reports/scope";
import { idSchema } from "@/server/reports/wire";
import { answerSchema, remark, remarkSchema, replyWith } from "../answer";
import { readProcedure, router, writeProcedure } from "../trpc";

const YEAR_HOURS = 366 * 24;

const host = z.object({ host_id: idSchema });
const bans = z.object({ bans: z.array(banSchema) });

export const offersRouter = router({
  list: readProcedure
    .meta({ rest: { method: "GET", path: "/api/offers", summary: "The latest search, ranked" } })
    .input(poolChoice.prefault({}))
    .output(offersSchema)
    .query(async ({ ctx: { ctx }, input }) => offersReport(await inExistingPool(ctx, input))),

  search: writeProcedure
    .meta({ rest: { method: "POST", path: "/api/offers/search", summary: "Search vast.ai again" } })
    .input(poolChoice.prefault({}))
    .output(offersSchema)
    .mutation(async ({ ctx: { ctx }, input }) => {
      const pool = await inExistingPool(ctx, input);
      await refreshOffers(pool);
      return offersReport(pool);
    }),

  rent: writeProcedure
    .meta({
      rest: { method: "POST", path: "/api/offers/{offer_id}/rent", summary: "Rent an offer", status: 202 },
    })
    .input(
      poolChoice.extend({
        offer_id: idSchema,
        max_dollars_per_hour: z
          .number()
          .positive()
          .optional()
          .describe("Refuses if the price has risen past it"),
        reason: remarkSchema,
      }),
    )
    .output(answerSchema)
    .mutation(async ({ ctx: { ctx, actor }, input }) => {
      const terms = { offerId: input.offer_id, maxDollarsPerHour: input.max_dollars_per_hour };
      const asker = { actor, reason: remark(input.reason) ?? "Rented by hand." };
      const pool = await inExistingPool(ctx, input);
      return replyWith(await requestAction(pool, { kind: "rent", count: 1, ...terms }, asker));
    }),

  hosts: readProcedure.query(({ ctx: { ctx } }) => hostRecords(ctx)),

  bans: readProcedure
    .meta({ rest: { method: "GET", path: "/api/bans", summary: "The hosts that are kept out of searches" } })
    .output(bans)
    .query(async ({ ctx: { ctx } }) => ({ bans: await listBans(ctx) })),

  ban: writeProcedure
    .meta({ rest: { method: "PUT", path: "/api/bans/{host_id}", summary: "Ban a host" } })
    .input(host.extend({ hours: z.number().positive().max(YEAR_HOURS), reason: remarkSchema }))
    .output(bans)
    .mutation(async ({ ctx: { ctx, actor }, input: { host_id, hours, reason } }) => {
      await banHost(ctx, { hostId: host_id, hours, actor, reason: remark(reason) });
      return { bans: await listBans(ctx) };
    }),

  liftBan: writeProcedure
    .meta({ rest: { method: "DELETE", path: "/api/bans/{host_id}", summary: "Lift a ban" } })
    .input(host)
    .output(bans)
    .mutation(async ({ ctx: { ctx }, input }) => {
      await liftBan(ctx, input.host_id);
      await findOffersOf(ctx, input.host_id);
      return { bans: await listBans(ctx) };
    }),
});
