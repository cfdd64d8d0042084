import { z } from "zod";
import { approve, reject, undoRejection } from "@/server/actions/approvals";
import { Problem } from "@/server/core/errors";
import {
  actionFilterSchema,
  actionPageSchema,
  actionSchema,
  actionView,
  approvalsReport,
  listActions,
} from "@/server/reports/actions";
import { narrowed, poolFilter } from "@/server/reports/scope";
import { idSchema } from "@/server/reports/wire";
import { answerSchema, remark, remarkSchema, replyWith } from "../answer";
import { readProcedure, router, writeProcedure } from "../trpc";

const one = z.object({ id: idSchema });

export const actionsRouter = router({
  list: readProcedure
    .meta({ rest: { method: "GET", path: "/api/actions", summary: "The ledger, newest first" } })
    .input(
      actionFilterSchema.extend({
        ...poolFilter.shape,
        limit: z.number().int().min(1).max(1_000).default(200),
        before: idSchema.optional(),
      }),
    )
    .output(actionPageSchema)
    .query(async ({ ctx: { ctx }, input }) => listActions(await narrowed(ctx, input), input)),

  get: readProcedure
    .meta({ rest: { method: "GET", path: "/api/actions/{id}", summary: "One action" } })
    .input(one)
    .output(actionSchema)
    .query(async ({ ctx: { ctx }, input }) => {
      const action = await ctx.db.action.findUnique({ where: input });
      if (!action) throw new Problem(404, "no_such_action", `No action has the id ${input.id}.`);
      return actionView(action);
    }),

  approvals: readProcedure.query(({ ctx: { ctx } }) => approvalsReport(ctx)),

  approve: writeProcedure
    .meta({
      rest: { method: "POST", path: "/api/actions/{id}/approve", summary: "Approve a waiting request" },
    })
    .input(one)
    .output(answerSchema)
    .mutation(async ({ ctx: { ctx, actor }, input }) => replyWith(await approve(ctx, input.id, actor))),

  reject: writeProcedure
    .meta({ rest: { method: "POST", path: "/api/actions/{id}/reject", summary: "Reject a waiting request" } })
    .input(
      one.extend({
        note: remarkSchema.describe("The agent reads it"),
        or_newer: z.boolean().optional().describe("If the planner has replaced it, rejects the newer one"),
      }),
    )
    .output(actionSchema)
    .mutation(async ({ ctx: { ctx, actor }, input }) =>
      actionView(await reject(ctx, input.id, actor, remark(input.note), input.or_newer)),
    ),

  undoRejection: writeProcedure
    .meta({
      rest: {
        method: "POST",
        path: "/api/actions/{id}/undo-rejection",
        summary: "Let the planner ask again for what was rejected",
      },
    })
    .input(one)
    .output(actionSchema)
    .mutation(async ({ ctx: { ctx, actor }, input }) =>
      actionView(await undoRejection(ctx, input.id, actor)),
    ),
});
