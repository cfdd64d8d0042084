import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { poolSettings } from "../pool-keys";
import type { Pool, Pools } from "../pools";
import { SETTINGS, type SettingKey, type Settings } from "../schema";
import { shown } from "./export";

export const differenceSchema = z.object({
  pool: z.string(),
  key: z.string().describe("A setting, a variable such as `worker_env.HF_TOKEN`, or `pool` for a new pool"),
  before: z.unknown().describe("Secrets are masked"),
  after: z.unknown(),
  to_default: z.boolean().describe("The file does not set it, so it follows its default or the top level"),
});

export type Difference = z.infer<typeof differenceSchema>;

const KEYS = Object.keys(SETTINGS) as SettingKey[];

/** What changes, pool by pool. A pool that only follows a top-level change does not repeat it. */
export function differences(before: Pools, after: Pools): Difference[] {
  const topLevel = KEYS.filter((key) => !isDeepStrictEqual(before[0].settings[key], after[0].settings[key]));
  return after.flatMap((pool) => {
    const was = before.find(({ name, deleting }) => name === pool.name && deleting === pool.deleting);
    const old: Pick<Pool, "overrides" | "settings"> = was ?? {
      overrides: {},
      settings: poolSettings(after[0].overrides, {}),
    };
    const hasChanged = (key: SettingKey): boolean =>
      !isDeepStrictEqual(old.overrides[key], pool.overrides[key]) ||
      (!topLevel.includes(key) && !isDeepStrictEqual(old.settings[key], pool.settings[key]));
    const keys = pool.name === DEFAULT_POOL ? topLevel : KEYS.filter(hasChanged);
    const created = { pool: pool.name, key: "pool", before: null, after: pool.name, to_default: false };
    return [...(was ? [] : [created]), ...keys.flatMap((key) => differencesIn(key, old, pool))];
  });
}

function differencesIn(key: SettingKey, old: Pick<Pool, "overrides" | "settings">, pool: Pool): Difference[] {
  const common = { pool: pool.name, to_default: !(key in pool.overrides) };
  // A pool's own cap is given as it is set, although the fleet's may be lower.
  const [was, is] = [old, pool].map(({ settings, overrides }) => ({ ...settings, ...overrides })) as [
    Settings,
    Settings,
  ];
  const [before, after] = [shown(was, "plain"), shown(is, "plain")];
  if (key !== "worker_env" && key !== "worker_vars")
    return [{ ...common, key, before: before[key], after: after[key] }];
  return Object.keys({ ...was[key], ...is[key] })
    .filter((name) => was[key][name] !== is[key][name])
    .map((name) => ({
      ...common,
      key: `${key}.${name}`,
      before: before[key]?.[name] ?? null,
      after: after[key]?.[name] ?? null,
    }));
}
