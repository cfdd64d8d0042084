import { z } from "zod";
import type { Context } from "@/server/context";
import { describeError, Problem } from "@/server/core/errors";
import { request } from "@/server/core/http";
import { inExistingPool, poolChoice, poolInView } from "@/server/reports/scope";
import { changeSettings } from "@/server/settings/update";
import { router, writeProcedure } from "../trpc";

const done = z.object({ ok: z.literal(true) });

/** Returns the text of the sandbox's reply. */
async function control(ctx: Context, path: string, body: object): Promise<string> {
  const { sandboxUrl, rehearsal } = ctx.config;
  if (sandboxUrl === null) {
    const what = rehearsal ? "a rehearsal on your own queue" : "live";
    throw new Problem(404, "not_a_sandbox", `This installation is ${what}, and has no sandbox.`);
  }
  try {
    const headers = { "content-type": "application/json" };
    const init = { method: "POST", headers, body: JSON.stringify(body) };
    const reply = await request(ctx.fetch, `${sandboxUrl}${path}`, init);
    ctx.signals.nudge("reconcile");
    return reply;
  } catch (error) {
    throw new Problem(502, "sandbox_failed", `The sandbox did not do it: ${describeError(error)}`);
  }
}

export const sandboxRouter = router({
  addWork: writeProcedure
    .meta({ rest: { method: "POST", path: "/api/sandbox/work", summary: "Add jobs to the sandbox's queue" } })
    .input(poolChoice.extend({ jobs: z.number().int().min(1).max(10_000) }))
    .output(done)
    .mutation(async ({ ctx: { ctx }, input }) => {
      const { settings } = await poolInView(await inExistingPool(ctx, input));
      await control(ctx, "/work", { jobs: input.jobs, type: settings.queue_names[0] });
      return { ok: true };
    }),

  addPools: writeProcedure
    .meta({
      rest: {
        method: "POST",
        path: "/api/sandbox/pools",
        summary: "Add two sample pools to the sandbox, with work of their own",
      },
    })
    .output(done)
    .mutation(async ({ ctx: { ctx, actor } }) => {
      const samples = Object.entries(JSON.parse(await control(ctx, "/pools", {})));
      await changeSettings(
        ctx,
        samples.map(([pool, set]) => ({ pool, set, action: "put" })),
        actor,
      );
      return { ok: true };
    }),

  killWorkers: writeProcedure
    .meta({
      rest: { method: "POST", path: "/api/sandbox/kill-workers", summary: "Kill the sandbox's workers" },
    })
    .output(done)
    .mutation(async ({ ctx: { ctx } }) => {
      await control(ctx, "/kill-workers", {});
      return { ok: true };
    }),
});
