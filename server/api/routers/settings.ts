import { z } from "zod";
import { settingChanges, settingFields } from "@/server/reports/settings";
import { maskedSettings, operatorSettings } from "@/server/settings/mask";
import { readChosen, readSettings } from "@/server/settings/read";
import { SETTINGS, type SettingKey, type Settings } from "@/server/settings/schema";
import { updateSettings } from "@/server/settings/update";
import { workloadNamed } from "@/server/workloads/all";
import { readProcedure, router, writeProcedure } from "../trpc";

const ONE_WORKLOAD =
  "The `generic` workload does not need it. The manual's page on configuration describes it.";

/**
 * Describes each setting for the OpenAPI document, but validates nothing. Only `updateSettings` validates,
 * and a value stored under older rules must stay readable so that it can be corrected.
 */
const shape = Object.fromEntries(
  Object.entries(SETTINGS).map(([key, { schema, help, onlyFor }]) => {
    const { $schema: _, ...described } = z.toJSONSchema(schema, { io: "input" });
    return [key, z.unknown().meta({ ...described, description: onlyFor ? ONE_WORKLOAD : help })];
  }),
) as unknown as { [Key in SettingKey]: z.ZodType<Settings[Key], Settings[Key]> };

const key = z
  .string()
  .refine((name) => Object.hasOwn(SETTINGS, name), "there is no such setting") as z.ZodType<
  SettingKey,
  string
>;

export const settingsRouter = router({
  get: readProcedure
    .meta({ rest: { method: "GET", path: "/api/settings", summary: "Every setting, with secrets masked" } })
    .output(z.object(shape))
    .query(async ({ ctx: { ctx, role } }) =>
      (role === "operator" ? operatorSettings : maskedSettings)(await readSettings(ctx)),
    ),

  export: readProcedure
    .meta({
      rest: {
        method: "GET",
        path: "/api/settings/export",
        summary: "Every setting, without anything that may hold a secret",
      },
    })
    .output(z.object(shape))
    .query(async ({ ctx: { ctx } }) => maskedSettings(await readSettings(ctx))),

  update: writeProcedure
    .meta({
      rest: { method: "PATCH", path: "/api/settings", summary: "Change some settings: all of them, or none" },
    })
    .input(z.looseObject(shape).partial())
    .output(z.object(shape))
    .mutation(async ({ ctx: { ctx, actor }, input }) =>
      operatorSettings(await updateSettings(ctx, input, actor)),
    ),

  unset: writeProcedure
    .meta({
      rest: {
        method: "DELETE",
        path: "/api/settings/{key}",
        summary: "Let a setting follow its default again",
      },
    })
    .input(z.object({ key }))
    .output(z.object(shape))
    .mutation(async ({ ctx: { ctx, actor }, input }) =>
      operatorSettings(await updateSettings(ctx, {}, actor, [input.key])),
    ),

  /** Saves all of the settings form's changes, or none of them. */
  save: writeProcedure
    .input(z.object({ values: z.looseObject({}), unset: z.array(key) }))
    .mutation(async ({ ctx: { ctx, actor }, input }) => {
      await updateSettings(ctx, input.values, actor, input.unset);
    }),

  fields: readProcedure.query(async ({ ctx: { ctx } }) => settingFields(await readChosen(ctx))),

  workload: readProcedure.query(async ({ ctx: { ctx } }) => {
    const { workload } = await readSettings(ctx);
    const { job, preparing } = workloadNamed(workload).words;
    return { name: workload, job, preparing };
  }),

  changes: readProcedure.query(({ ctx: { ctx } }) => settingChanges(ctx)),
});
