import { z } from "zod";
import type { Context } from "@/server/context";
import { describeError, Problem } from "@/server/core/errors";
import { request } from "@/server/core/http";
import { router, writeProcedure } from "../trpc";

const done = z.object({ ok: z.literal(true) });

async function control(ctx: Context, path: string, body: object): Promise<z.infer<typeof done>> {
  const { sandboxUrl, rehearsal } = ctx.config;
  if (sandboxUrl === null) {
    const what = rehearsal ? "a rehearsal on your own queue" : "live";
    throw new Problem(404, "not_a_sandbox", `This installation is ${what}, and has no sandbox.`);
  }
  try {
    const headers = { "content-type": "application/json" };
    await request(ctx.fetch, `${sandboxUrl}${path}`, { method: "POST", headers, body: JSON.stringify(body) });
  } catch (error) {
    throw new Problem(502, "sandbox_failed", `The sandbox did not do it: ${describeError(error)}`);
  }
  ctx.signals.nudge("reconcile");
  return { ok: true };
}

export const sandboxRouter = router({
  addWork: writeProcedure
    .meta({ rest: { method: "POST", path: "/api/sandbox/work", summary: "Add jobs to the sandbox's queue" } })
    .input(z.object({ jobs: z.number().int().min(1).max(10_000) }))
    .output(done)
    .mutation(({ ctx: { ctx }, input }) => control(ctx, "/work", input)),

  killWorkers: writeProcedure
    .meta({
      rest: { method: "POST", path: "/api/sandbox/kill-workers", summary: "Kill the sandbox's workers" },
    })
    .output(done)
    .mutation(({ ctx: { ctx } }) => control(ctx, "/kill-workers", {})),
});
