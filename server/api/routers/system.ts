import { z } from "zod";
import { VERSION } from "@/server/core/package";
import { changes } from "../changes";
import { openProcedure, readProcedure, router } from "../trpc";
import { ROLES } from "../types";

const mode = z.enum(["sandbox", "live"]);
const rehearsal = z
  .literal(true)
  .optional()
  .describe("Only in a rehearsal: workers on this computer serve a real queue, and nothing is spent");
const runner = z.enum(["embedded", "inngest"]);

export const systemRouter = router({
  health: openProcedure
    .meta({ rest: { method: "GET", path: "/api/health", summary: "Whether the process is serving" } })
    .output(z.object({ ok: z.boolean(), mode, rehearsal, runner }))
    .query(({ ctx: { ctx } }) => ({
      ok: true,
      mode: ctx.config.mode,
      rehearsal: ctx.config.rehearsal || undefined,
      runner: ctx.config.runner,
    })),

  session: readProcedure
    .meta({ rest: { method: "GET", path: "/api/session", summary: "Who this token acts as" } })
    .output(
      z.object({
        mode,
        runner,
        version: z.string(),
        actor: z.string(),
        role: z.enum(ROLES),
      }),
    )
    .query(({ ctx: { ctx, actor, role } }) => ({
      mode: ctx.config.mode,
      runner: ctx.config.runner,
      version: VERSION,
      actor,
      role,
    })),

  changed: readProcedure.subscription(({ ctx, signal }) => changes(ctx, signal)),
});
