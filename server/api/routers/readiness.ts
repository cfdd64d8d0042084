import { z } from "zod";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { inPool } from "@/server/db/core";
import { goBack, resumeRollout } from "@/server/pools/rollout";
import { poolRollouts, rolloutsSchema } from "@/server/reports/rollout";
import { progressSchema, readProgress } from "@/server/setup/readiness/progress";
import { checkupSchema, runChecks } from "@/server/setup/readiness/run";
import { startTrial } from "@/server/setup/readiness/trial";
import { previewTakeover, takeOver } from "@/server/setup/takeover/take-over";
import { answerSchema, replyWith } from "../answer";
import { readProcedure, router, writeProcedure } from "../trpc";

const onePool = z.object({ pool: z.string().default(DEFAULT_POOL) }).prefault({});

const savedReply = z.union([z.string(), z.array(z.unknown())]).optional();

const takeoverSchema = z.object({
  instances: z.array(z.object({ vast_id: z.number(), runner_id: z.number(), dollars_per_hour: z.number() })),
  banned_hosts: z.array(z.number()),
  last_runner_id: z.number().nullable().describe("New runner ids go on above it"),
  notes: z.array(z.string()).describe("What was left out, or needs a look"),
});

export const readinessRouter = router({
  progress: readProcedure
    .meta({
      rest: { method: "GET", path: "/api/readiness", summary: "The latest checks, trial and rollout" },
    })
    .output(progressSchema)
    .query(({ ctx: { ctx } }) => readProgress(ctx)),

  check: writeProcedure
    .meta({
      rest: { method: "POST", path: "/api/readiness/check", summary: "Run the checks; nothing is rented" },
    })
    .output(checkupSchema)
    .mutation(({ ctx }) => runChecks(ctx.ctx, ctx.workerListener())),

  trial: writeProcedure
    .meta({
      rest: {
        method: "POST",
        path: "/api/readiness/trial",
        summary: "Rent one machine for one job",
        status: 202,
      },
    })
    .input(
      z.object({
        max_dollars: z.number().positive().max(1_000).describe("The most that it may cost in all"),
      }),
    )
    .output(answerSchema)
    .mutation(async ({ ctx: { ctx, actor }, input }) =>
      replyWith(await startTrial(ctx, input.max_dollars, actor)),
    ),

  rollouts: readProcedure
    .meta({
      rest: {
        method: "GET",
        path: "/api/rollouts",
        summary: "How far each pool is with replacing its outdated machines",
      },
    })
    .output(rolloutsSchema)
    .query(({ ctx: { ctx } }) => poolRollouts(ctx)),

  resumeRollout: writeProcedure
    .meta({
      rest: {
        method: "POST",
        path: "/api/rollout/resume",
        summary: "Try a stopped rollout again, or replace the machines that were left alone",
      },
    })
    .input(onePool)
    .output(progressSchema)
    .mutation(async ({ ctx: { ctx }, input }) => {
      const core = inPool(ctx, input.pool);
      await resumeRollout(core);
      return readProgress(core);
    }),

  goBack: writeProcedure
    .meta({
      rest: {
        method: "POST",
        path: "/api/rollout/back",
        summary: "Go back to the image, scripts, variables and disk from before",
      },
    })
    .input(onePool)
    .output(progressSchema)
    .mutation(async ({ ctx: { ctx, actor }, input }) => {
      const core = inPool(ctx, input.pool);
      await goBack(core, actor);
      return readProgress(core);
    }),

  takeOver: writeProcedure
    .meta({
      rest: {
        method: "POST",
        path: "/api/takeover",
        summary: "Adopt vast-manager's workers, runner ids and bans",
      },
    })
    .input(
      z.object({
        status: savedReply.describe("Its `/status` reply, as JSON or as saved text"),
        bad_hosts: savedReply.describe("Its `/bad-host` reply"),
        preview: z.boolean().default(false).describe("Only says what would be done"),
      }),
    )
    .output(takeoverSchema)
    .mutation(async ({ ctx: { ctx, actor }, input }) => {
      const replies = { status: input.status, badHosts: input.bad_hosts };
      const plan = await (input.preview ? previewTakeover(ctx, replies) : takeOver(ctx, replies, actor));
      return {
        instances: plan.adoptions.map(({ instance, worker }) => ({
          vast_id: instance.vastId,
          runner_id: worker.runner_id,
          dollars_per_hour: instance.dollarsPerHour,
        })),
        banned_hosts: plan.bans.map((ban) => ban.hostId),
        last_runner_id: plan.lastRunnerId,
        notes: plan.notes,
      };
    }),
});
