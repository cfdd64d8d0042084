import { z } from "zod";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import type { Core } from "@/server/db/core";
import { narrowed, poolChoice, poolFilter, poolInView } from "@/server/reports/scope";
import { poolFields, settingChanges, settingFields } from "@/server/reports/settings";
import { timeSchema } from "@/server/reports/wire";
import { maskedSettings, operatorSettings } from "@/server/settings/mask";
import { poolNamed, readPools } from "@/server/settings/pools";
import { SETTINGS, type SettingKey, type Settings } from "@/server/settings/schema";
import { changeSettings, previewChanges, updateSettings } from "@/server/settings/update";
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

const ofPool = poolChoice.prefault({});

/** The settings as they apply to the pool that is asked for: its own, and those that it inherits. */
async function settingsOf(core: Core, asked: { pool?: string }): Promise<Settings> {
  return poolNamed(await readPools(core), asked.pool ?? DEFAULT_POOL).settings;
}

const settingChangeSchema = z.object({
  id: z.number(),
  pool: z.string(),
  key: z.string(),
  before: z.unknown().describe("Secrets are masked"),
  after: z.unknown(),
  actor: z.string(),
  at: timeSchema,
});

export const settingsRouter = router({
  get: readProcedure
    .meta({ rest: { method: "GET", path: "/api/settings", summary: "Every setting, with secrets masked" } })
    .input(ofPool)
    .output(z.object(shape))
    .query(async ({ ctx: { ctx, role }, input }) =>
      (role === "operator" ? operatorSettings : maskedSettings)(await settingsOf(ctx, input)),
    ),

  export: readProcedure
    .meta({
      rest: {
        method: "GET",
        path: "/api/settings/export",
        summary: "Every setting, without anything that may hold a secret",
      },
    })
    .input(ofPool)
    .output(z.object(shape))
    .query(async ({ ctx: { ctx }, input }) => maskedSettings(await settingsOf(ctx, input))),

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
        summary: "Let a setting follow its default again, or let a pool inherit it",
      },
    })
    .input(poolChoice.extend({ key }))
    .output(z.object(shape))
    .mutation(async ({ ctx: { ctx, actor }, input }) => {
      await changeSettings(ctx, [{ pool: input.pool, unset: [input.key] }], actor);
      return operatorSettings(await settingsOf(ctx, input));
    }),

  /** Saves all of the settings form's changes, or none of them. A dry run only checks them. */
  save: writeProcedure
    .input(
      poolChoice.extend({ values: z.looseObject({}), unset: z.array(key), dry_run: z.boolean().optional() }),
    )
    .mutation(async ({ ctx: { ctx, actor }, input: { pool, values, unset, dry_run } }) => {
      await (dry_run ? previewChanges : changeSettings)(ctx, [{ pool, set: values, unset }], actor);
    }),

  fields: readProcedure.input(ofPool).query(async ({ ctx: { ctx }, input: { pool = DEFAULT_POOL } }) => {
    const pools = await readPools(ctx);
    const topLevel = pools[0].overrides;
    return pool === DEFAULT_POOL
      ? settingFields(topLevel)
      : poolFields(topLevel, poolNamed(pools, pool).overrides);
  }),

  workload: readProcedure.input(ofPool).query(async ({ ctx: { ctx }, input }) => {
    const { workload } = (await poolInView(await narrowed(ctx, input))).settings;
    const { job, preparing } = workloadNamed(workload).words;
    return { name: workload, job, preparing };
  }),

  history: readProcedure
    .meta({
      rest: {
        method: "GET",
        path: "/api/settings/history",
        summary: "Who changed what: the latest 200 changes",
      },
    })
    .input(poolFilter)
    .output(z.object({ changes: z.array(settingChangeSchema) }))
    .query(async ({ ctx: { ctx }, input }) => ({
      changes: await settingChanges(await narrowed(ctx, input)),
    })),

  changes: readProcedure
    .input(poolFilter.prefault({}))
    .query(async ({ ctx: { ctx }, input }) => settingChanges(await narrowed(ctx, input))),
});
