import { z } from "zod";
import { settingChanges, settingFields } from "@/server/reports/settings";
import { publicSettings } from "@/server/settings/mask";
import { readSettings } from "@/server/settings/read";
import { SETTINGS, type SettingKey, type Settings } from "@/server/settings/schema";
import { updateSettings } from "@/server/settings/update";
import { readProcedure, router, writeProcedure } from "../trpc";

/**
 * Describes each setting to the OpenAPI document and checks nothing. `updateSettings` is the one judge of a
 * patch, and a value stored under older rules must stay readable so that it can be corrected.
 */
const shape = Object.fromEntries(
  Object.entries(SETTINGS).map(([key, { schema, help }]) => {
    const { $schema: _, ...described } = z.toJSONSchema(schema, { io: "input" });
    return [key, z.unknown().meta({ ...described, description: help })];
  }),
) as unknown as { [Key in SettingKey]: z.ZodType<Settings[Key], Settings[Key]> };

export const settingsRouter = router({
  get: readProcedure
    .meta({ rest: { method: "GET", path: "/api/settings", summary: "Every setting, with secrets masked" } })
    .output(z.object(shape))
    .query(async ({ ctx: { ctx } }) => publicSettings(await readSettings(ctx))),

  update: writeProcedure
    .meta({
      rest: { method: "PATCH", path: "/api/settings", summary: "Change some settings: all of them, or none" },
    })
    .input(z.looseObject(shape).partial())
    .output(z.object(shape))
    .mutation(async ({ ctx: { ctx, actor }, input }) =>
      publicSettings(await updateSettings(ctx, input, actor)),
    ),

  fields: readProcedure.query(settingFields),

  changes: readProcedure.query(({ ctx: { ctx } }) => settingChanges(ctx)),
});
