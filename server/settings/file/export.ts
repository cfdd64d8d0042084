import { isDeepStrictEqual } from "node:util";
import { Secrets } from "@/server/core/secrets";
import { maskedSettings, SCRIPTS } from "../mask";
import { poolsFrom } from "../pools";
import type { Choices } from "../read";
import { SETTINGS, type SettingKey, type Settings } from "../schema";
import { noteSecrets } from "../secrets";
import type { Content } from "./content";

/**
 * Which scripts are written out. A `plain` one is one that a log would show too, such as `node worker.mjs`.
 * `worker_onstart` never counts as plain, since it is where machines are given their logins.
 */
export type ScriptsShown = "none" | "plain" | "all";

/**
 * The choices that differ from the defaults, with secrets masked. `paused` is left out, because a file that kept it
 * would pause or resume the fleet whenever it was applied.
 */
export function exportContent(choices: Choices, scripts: ScriptsShown): Content {
  const { paused: _, ...chosen } = choices.chosen;
  const effect = (some: Partial<Settings>): Settings[] =>
    poolsFrom({ ...choices, chosen: some }).map(({ settings }) => settings);
  const now = effect(chosen);
  // A value that equals its default still matters if a pool with other defaults inherits it.
  const matters = (key: SettingKey): boolean => {
    const others = inOrder(chosen, (other) => other !== key);
    return !isDeepStrictEqual(effect(others), now);
  };
  const pools = choices.pools
    .filter(({ deleting }) => !deleting)
    .map(({ name, overrides }) => [name, shown(inOrder(overrides), scripts)]);
  return {
    ...shown(inOrder(chosen, matters), scripts),
    ...(pools.length > 0 && { pools: Object.fromEntries(pools) }),
  };
}

/** The settings with every secret masked, and the other scripts too unless they are to be shown. */
export function shown(settings: Partial<Settings>, scripts: ScriptsShown): Partial<Settings> {
  const masked = maskedSettings(settings);
  const secrets = new Secrets();
  noteSecrets(secrets, [settings]);
  for (const key of SCRIPTS) {
    const script = settings[key];
    if (!script) continue;
    const isPlain = key !== "worker_onstart" && secrets.redact(script) === script;
    if (scripts === "all" || (scripts === "plain" && isPlain)) masked[key] = script;
  }
  return masked;
}

/** The manual's order, so that two exports differ only where the settings do. */
function inOrder(
  settings: Partial<Settings>,
  isWanted = (_key: SettingKey): boolean => true,
): Partial<Settings> {
  const keys = (Object.keys(SETTINGS) as SettingKey[]).filter((key) => key in settings && isWanted(key));
  return Object.fromEntries(keys.map((key) => [key, settings[key]]));
}
