import { isDeepStrictEqual } from "node:util";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import type { SettingsChange } from "../change";
import { SCRIPTS } from "../mask";
import type { Choices } from "../read";
import type { SettingKey, Settings } from "../schema";
import { type Content, type Section, withoutNulls } from "./content";

/** These stay when a file leaves them out. The secrets among them could not be had back. */
const KEPT: readonly string[] = [
  "paused",
  "workload",
  "worker_env",
  "status_url",
  ...SCRIPTS,
] satisfies SettingKey[];

export interface Reconciled {
  changes: SettingsChange[];
  /** What the file leaves out and is kept, such as `worker_env.HF_TOKEN` or `pools.batch`. */
  kept: string[];
}

/** The changes that make the stored choices match a file. */
export function changesFor(
  { chosen, pools: stored }: Choices,
  { pools = {}, ...topLevel }: Content,
): Reconciled {
  const top = reconcile(chosen, topLevel);
  const changes: SettingsChange[] = [{ pool: DEFAULT_POOL, set: top.set, unset: top.unset }];
  const kept = top.kept.filter((key) => key !== "paused");
  for (const [name, section] of Object.entries(pools)) {
    const was = stored.find((pool) => pool.name === name && !pool.deleting);
    const { set, unset, kept: keys } = reconcile(was?.overrides ?? {}, section);
    changes.push(was ? { pool: name, set, unset } : { pool: name, set, action: "put" });
    kept.push(...keys.map((key) => `pools.${name}.${key}`));
  }
  const leftOut = stored.filter(({ name, deleting }) => !deleting && !Object.hasOwn(pools, name));
  return { changes, kept: [...kept, ...leftOut.map(({ name }) => `pools.${name}`)] };
}

function reconcile(
  stored: Partial<Settings>,
  section: Section,
): { set: Partial<Settings>; unset: SettingKey[]; kept: string[] } {
  const { worker_env: env, ...others } = section;
  const wanted = { ...others, ...(env && { worker_env: withoutNulls({ ...stored.worker_env, ...env }) }) };
  const leftOut = (Object.keys(stored) as SettingKey[]).filter((key) => !(key in wanted));
  const secretsLeftOut = Object.keys(stored.worker_env ?? {}).filter(
    (name) => !Object.hasOwn(env ?? {}, name),
  );
  return {
    set: Object.fromEntries(
      Object.entries(wanted).filter(([key, value]) => !isDeepStrictEqual(value, stored[key as SettingKey])),
    ),
    unset: leftOut.filter((key) => !KEPT.includes(key)),
    kept: [
      ...leftOut.filter((key) => KEPT.includes(key) && key !== "worker_env" && stored[key] !== null),
      ...secretsLeftOut.map((name) => `worker_env.${name}`),
    ],
  };
}
