import { z } from "zod";
import type { Actor } from "@/server/core/actor";
import { Problem } from "@/server/core/errors";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import type { Core } from "@/server/db/core";
import { overviewReport } from "@/server/reports/overview";
import { poolSummarySchema } from "@/server/reports/pool-summary";
import { refuseFleetKeys, type SettingsChange } from "@/server/settings/change";
import { maskedSettings, operatorSettings } from "@/server/settings/mask";
import { isPoolKey } from "@/server/settings/pool-keys";
import { type Pool, poolNamed, readPools } from "@/server/settings/pools";
import { SETTINGS, type Settings } from "@/server/settings/schema";
import { changeSettings } from "@/server/settings/update";
import { readProcedure, router, writeProcedure } from "../trpc";
import type { Role } from "../types";

const path = "/api/pools/{name}";

const named = z.object({ name: z.string().max(100) });
const withSettings = named.loose();
const overrides = z
  .looseObject({})
  .describe("The settings that the pool sets for itself, as one flat object");

function overridesOf(pool: Pool, role: Role): Partial<Settings> {
  const own = Object.fromEntries(Object.entries(pool.overrides).filter(([key]) => isPoolKey(key)));
  return (role === "operator" ? operatorSettings : maskedSettings)(own);
}

/** Null takes an override away, except from a setting for which null is a value. */
function changeOf(pool: string, values: Record<string, unknown>): SettingsChange {
  refuseFleetKeys(Object.keys(values));
  const unset = Object.keys(values)
    .filter(isPoolKey)
    .filter((key) => values[key] === null && !SETTINGS[key].schema.safeParse(null).success);
  const kept = Object.entries(values).filter(([key]) => !unset.some((each) => each === key));
  return { pool, set: Object.fromEntries(kept), unset };
}

async function change(core: Core, actor: Actor, asked: SettingsChange): Promise<Partial<Settings>> {
  const pools = await changeSettings(core, [asked], actor);
  return overridesOf(poolNamed(pools, asked.pool ?? DEFAULT_POOL), "operator");
}

export const poolsRouter = router({
  list: readProcedure
    .meta({ rest: { method: "GET", path: "/api/pools", summary: "The pools, and how each one stands" } })
    .output(z.object({ pools: z.array(poolSummarySchema.extend({ overrides })).describe("`default` first") }))
    .query(async ({ ctx: { ctx, role } }) => {
      const { pools: summaries } = await overviewReport(ctx);
      const pools = await readPools(ctx);
      return {
        pools: pools.flatMap((pool) => {
          const summary = summaries.find(({ name }) => name === pool.name);
          return summary ? { ...summary, overrides: overridesOf(pool, role) } : [];
        }),
      };
    }),

  /** For the console's choice of pool. Deleted ones are included, since their history can be read. */
  names: readProcedure.query(async ({ ctx: { ctx } }) => {
    const rows = await ctx.db.pool.findMany({ orderBy: { name: "asc" }, omit: { overrides: true } });
    return [
      { name: DEFAULT_POOL, deleting: false, gone: false },
      ...rows.map((row) => ({
        name: row.name,
        deleting: row.deletingAt !== null,
        gone: row.deletedAt !== null,
      })),
    ];
  }),

  get: readProcedure
    .meta({ rest: { method: "GET", path, summary: "A pool's overrides, with secrets masked" } })
    .input(named)
    .output(overrides)
    .query(async ({ ctx: { ctx, role }, input }) =>
      overridesOf(poolNamed(await readPools(ctx), input.name), role),
    ),

  put: writeProcedure
    .meta({ rest: { method: "PUT", path, summary: "Create a pool, or replace all of its overrides" } })
    .input(withSettings)
    .output(overrides)
    .mutation(({ ctx: { ctx, actor }, input: { name, ...values } }) =>
      change(ctx, actor, { ...changeOf(name, values), action: "put" }),
    ),

  /** For the console's form, which must not replace a pool whose name it repeats. */
  create: writeProcedure
    .input(withSettings)
    .mutation(async ({ ctx: { ctx, actor }, input: { name, ...values } }) => {
      if ((await readPools(ctx)).some((pool) => pool.name === name && !pool.deleting)) {
        throw new Problem(409, "pool_exists", `There is a pool ${name} already. Choose another name.`);
      }
      await change(ctx, actor, { ...changeOf(name, values), action: "put" });
    }),

  update: writeProcedure
    .meta({
      rest: { method: "PATCH", path, summary: "Change some of a pool's overrides: all of them, or none" },
    })
    .input(withSettings)
    .output(overrides)
    .mutation(({ ctx: { ctx, actor }, input: { name, ...values } }) =>
      change(ctx, actor, changeOf(name, values)),
    ),

  delete: writeProcedure
    .meta({
      rest: {
        method: "DELETE",
        path,
        summary: "Drain a pool's machines and delete it; its history is kept",
        status: 202,
      },
    })
    .input(named)
    .output(z.object({ name: z.string(), deleting: z.literal(true) }))
    .mutation(async ({ ctx: { ctx, actor }, input: { name } }) => {
      await changeSettings(ctx, [{ pool: name, action: "delete" }], actor);
      return { name, deleting: true };
    }),
});
