import { isDeepStrictEqual } from "node:util";
import { Problem } from "@/server/core/errors";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { plainText, truncate } from "@/server/core/text";
import { defaultsFor, withDefaults } from "./defaults";
import { unmask } from "./mask";
import { invalid, parsePatch } from "./parse";
import { isPoolKey, poolSettings } from "./pool-keys";
import { noSuchPool, poolsFrom } from "./pools";
import { byName, type Choices, type StoredPool } from "./read";
import { SETTINGS, type SettingKey, type Settings } from "./schema";

/** A change to the top-level settings, or to one pool. */
export interface SettingsChange {
  /** Without it, or as `default`, the change is to the top-level settings. */
  pool?: string;
  /** Keys and values, as they came from outside. */
  set?: unknown;
  /** The keys that go back to following their default, or the top-level setting. */
  unset?: readonly SettingKey[];
  /** `put` creates the pool, or replaces all of its overrides. Without either, the pool must exist. */
  action?: "put" | "delete";
}

const MAX_POOLS = 100;

/** Each name must spell a `QUEUE_URL_NAME` of its own, so there are no capitals and no underscores. */
const POOL_NAME = /^[a-z0-9](?:[a-z0-9-]{0,30}[a-z0-9])?$/;

/** The choices as they would be after the change. Whether they make sense together is checked afterwards. */
export function withChange(choices: Choices, change: SettingsChange): Choices {
  const { pool: name = DEFAULT_POOL, action } = change;
  if (name === DEFAULT_POOL) return { ...choices, chosen: changedTopLevel(choices.chosen, change) };

  const others = choices.pools.filter((pool) => pool.name !== name);
  const pool = choices.pools.find((each) => each.name === name) ?? newPool(choices, name, action);
  if (pool.deleting && action === undefined) {
    throw new Problem(
      409,
      "pool_deleting",
      `The pool ${name} is being deleted. To keep it, create it again.`,
    );
  }
  const changed =
    action === "delete"
      ? { ...pool, deleting: true }
      : { name, overrides: changedOverrides(choices.chosen, pool.overrides, change), deleting: false };
  return { ...choices, pools: [...others, changed].sort(byName) };
}

export function faultInPoolName(name: string): string | null {
  if (POOL_NAME.test(name)) return null;
  const rule = "use up to 32 lower-case letters and digits, with hyphens between them, such as `batch-large`";
  return `"${truncate(plainText(name), 60)}" cannot name a pool: ${rule}.`;
}

function newPool(choices: Choices, name: string, action: SettingsChange["action"]): StoredPool {
  if (action !== "put") throw noSuchPool(name, poolsFrom(choices));
  const fault = faultInPoolName(name);
  if (fault) throw new Problem(400, "invalid_pool_name", fault);
  if (choices.pools.length + 1 >= MAX_POOLS) {
    throw new Problem(409, "too_many_pools", `There may be at most ${MAX_POOLS} pools. Delete one first.`);
  }
  return { name, overrides: {}, deleting: false };
}

function changedTopLevel(chosen: Partial<Settings>, change: SettingsChange): Partial<Settings> {
  if (change.action) {
    const why = "The pool default is the top-level settings, so it cannot be replaced or deleted.";
    throw new Problem(409, "default_pool", `${why} Change them with PATCH, or set its worker_image to null.`);
  }
  const kept = without(chosen, change.unset);
  const asked = unmasked(parsePatch(change.set === undefined ? {} : change.set), withDefaults(chosen));
  return { ...kept, ...choicesIn(asked, kept) };
}

function changedOverrides(
  chosen: Partial<Settings>,
  overrides: Partial<Settings>,
  { set = {}, unset, action }: SettingsChange,
): Partial<Settings> {
  const patch = parsePatch(set);
  refuseFleetKeys(Object.keys(patch));
  const kept = action === "put" ? {} : without(overrides, unset);
  // A masked value never brings a top-level secret to a pool that has its own image.
  const image = "worker_image" in patch ? { worker_image: patch.worker_image } : {};
  return { ...kept, ...unmasked(patch, poolSettings(chosen, { ...overrides, ...image })) };
}

/** Throws if any of these settings is not one that a pool may have. */
export function refuseFleetKeys(keys: string[]): void {
  const shared = keys.filter((key) => Object.hasOwn(SETTINGS, key) && !isPoolKey(key));
  if (shared.length === 0) return;
  throw invalid(
    shared.map((key) => `${key}: it holds for the whole fleet, so set it at the top level`).join("; "),
  );
}

function without(values: Partial<Settings>, keys: readonly string[] = []): Partial<Settings> {
  return Object.fromEntries(Object.entries(values).filter(([key]) => !keys.includes(key)));
}

function unmasked(patch: Partial<Settings>, stored: Settings): Partial<Settings> {
  const { values, missing } = unmask(patch, stored);
  if (missing.length === 0) return values;
  throw invalid(missing.map((name) => `${name}: exports leave secrets out, so enter its value`).join("; "));
}

/**
 * A patch that names most of the settings is taken to be an imported export, which lists defaults too. Its
 * unchanged values are left out, so that they go on following their defaults.
 */
function choicesIn(patch: Partial<Settings>, chosen: Partial<Settings>): Partial<Settings> {
  if (Object.keys(patch).length <= Object.keys(SETTINGS).length / 2) return patch;
  const otherwise = { ...defaultsFor({ ...chosen, ...patch }), ...chosen };
  return Object.fromEntries(
    Object.entries(patch).filter(([key, value]) => !isDeepStrictEqual(value, otherwise[key as SettingKey])),
  );
}
