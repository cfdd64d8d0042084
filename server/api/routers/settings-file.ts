import { z } from "zod";
import { applyContent, outcomeSchema } from "@/server/settings/file/apply";
import { exportContent } from "@/server/settings/file/export";
import { readChoices } from "@/server/settings/read";
import { authorize } from "../access";
import { readProcedure, router, writeProcedure } from "../trpc";

const content = z.record(z.string(), z.unknown()).describe("Settings as top-level keys, and `pools` by name");

export const settingsFileRouter = router({
  export: readProcedure
    .meta({
      rest: {
        method: "GET",
        path: "/api/settings/file",
        summary: "The settings and pools that differ from the defaults, with secrets masked",
      },
    })
    .input(z.object({ scripts: z.boolean().optional().describe("Shows scripts that may hold a secret") }))
    .output(content)
    .query(async ({ ctx: { ctx, role, caller }, input }) => {
      if (input.scripts) authorize(caller, "write");
      const scripts = input.scripts ? "all" : role === "operator" ? "plain" : "none";
      return exportContent(await readChoices(ctx), scripts);
    }),

  // tRPC reserves the name `apply`.
  import: writeProcedure
    .meta({
      rest: {
        method: "POST",
        path: "/api/settings/apply",
        summary: "Make the settings and pools match a file's content: all of it, or none",
      },
    })
    .input(
      z.strictObject({
        settings: content,
        dry_run: z.boolean().optional().describe("Only says what would change"),
        expect: z.string().optional().describe("A dry run's `digest`. Other changes are refused with 409"),
      }),
    )
    .output(outcomeSchema)
    .mutation(({ ctx: { ctx, actor }, input: { settings, dry_run, expect } }) =>
      applyContent(ctx, settings, actor, { dryRun: dry_run, expect }),
    ),
});
