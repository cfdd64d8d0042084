import { z } from "zod";
import { goBack, resumeRollout } from "@/server/pools/rollout";
import { poolRollouts, rolloutsSchema } from "@/server/reports/rollout";
import { inExistingPool, narrowed, poolChoice, poolFilter } from "@/server/reports/scope";
import { progressSchema, readProgress } from "@/server/setup/readiness/progress";
import { checkupSchema, runChecks } from "@/server/setup/readiness/run";
import { startTrial } from "@/server/setup/readiness/trial";
import { previewTakeover, takeOver } from "@/server/setup/takeover/take-over";
import { answerSchema, replyWith } from "../answer";
import { readProcedure, router, writeProcedure } from "../trpc";

const onePool = poolChoice.prefault({});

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
    .input(onePool)
    .output(progressSchema)
    .query(async ({ ctx: { ctx }, input }) => readProgress(await inExistingPool(ctx, input))),

  check: writeProcedure
    .meta({
      rest: { method: "POST", path: "/api/readiness/check", summary: "Run the checks; nothing is rented" },
    })
    .input(onePool)
    .output(checkupSchema)
    .mutation(async ({ ctx, input }) =>
      runChecks(await inExistingPool(ctx.ctx, input), ctx.workerListener()),
    ),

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
      poolChoice.extend({
        max_dollars: z.number().positive().max(1_000).describe("The most that it may cost in all"),
      }),
    )
    .output(answerSchema)
    .mutation(async ({ ctx: { ctx, actor }, input }) =>
      replyWith(await startTrial(await inExistingPool(ctx, input), input.max_dollars, actor)),
    ),

  rollouts: readProcedure
    .meta({
      rest: {
        method: "GET",
        path: "/api/rollouts",
        summary: "How far each pool is with replacing its outdated machines",
      },
    })
    .input(poolFilter.prefault({}))
    .output(rolloutsSchema)
    .query(async ({ ctx: { ctx }, input }) => poolRollouts(await narrowed(ctx, input))),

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
      const core = await inExistingPool(ctx, input);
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
      const core = await inExistingPool(ctx, input);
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
