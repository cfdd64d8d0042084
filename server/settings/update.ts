import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Actor } from "@/server/core/actor";
import { Problem } from "@/server/core/errors";
import { plainText, truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { dialect } from "@/server/providers/dialect";
import { noteChoice } from "./caps-in-pause";
import { defaultsFor, withDefaults } from "./defaults";
import { isMasked, maskedSettings, unmask } from "./mask";
import { readChosen } from "./read";
import { refuseChangeOfCode } from "./rehearsal";
import { SETTINGS, type SettingKey, type Settings } from "./schema";
import { noteSecrets } from "./secrets";

const KEYS = Object.keys(SETTINGS) as SettingKey[];

/**
 * Applies every key of the patch or none, and records who changed what. A value is kept even when it equals its
 * default, which may move later. The keys in `unset` go back to following their defaults.
 */
export async function updateSettings(
  core: Core,
  patch: unknown,
  actor: Actor,
  unset: readonly SettingKey[] = [],
): Promise<Settings> {
  const parsed = parsePatch(patch);

  // The fleet lock is held, so no request is admitted against a cap that has just been lowered.
  return withFleetLock(core, async (tx) => {
    const chosen = await readChosen(tx);
    const before = withDefaults(chosen);
    const { values: asked, missing } = unmask(parsed, before);
    if (missing.length > 0) {
      throw invalid(
        missing.map((name) => `${name}: exports leave secrets out, so enter its value`).join("; "),
      );
    }
    const kept: Partial<Settings> = Object.fromEntries(
      Object.entries(chosen).filter(([key]) => !unset.includes(key as SettingKey)),
    );
    const choices = choicesIn(asked, kept);
    const next = withDefaults({ ...kept, ...choices });
    checkTogether(next, choices);
    if (tx.config.rehearsal) refuseChangeOfCode(before, next);

    if (unset.length > 0) await tx.db.setting.deleteMany({ where: { key: { in: [...unset] } } });
    for (const [key, value] of Object.entries(choices)) {
      await tx.db.$executeRaw`
        INSERT INTO "Setting" (key, value) VALUES (${key}, ${JSON.stringify(value)}::text::jsonb)
        ON CONFLICT (key) DO UPDATE SET value = excluded.value`;
    }
    await noteChoice(tx, before, parsed);
    const at = tx.clock.now();
    for (const key of new Set([...(Object.keys(parsed) as SettingKey[]), ...unset])) {
      if (isDeepStrictEqual(before[key], next[key])) continue;
      const json = (settings: Settings): string => JSON.stringify(maskedSettings(settings)[key]);
      await tx.db.$executeRaw`
        INSERT INTO "SettingChange" (key, before, after, actor, at)
        VALUES (${key}, ${json(before)}::text::jsonb, ${json(next)}::text::jsonb,
                ${actor}, ${at.toISOString()}::text::timestamptz)`;
    }
    noteSecrets(tx.secrets, next);
    tx.signals.nudge("reconcile");
    tx.signals.nudge("agent");
    tx.signals.changed();
    return next;
  });
}

/**
 * A patch that names most of the settings is taken to be an imported export, which lists defaults too. Its
 * unchanged values are left out, so that they go on following their defaults.
 */
function choicesIn(patch: Partial<Settings>, chosen: Partial<Settings>): Partial<Settings> {
  if (Object.keys(patch).length <= KEYS.length / 2) return patch;
  const otherwise = { ...defaultsFor({ ...chosen, ...patch }), ...chosen };
  return Object.fromEntries(
    Object.entries(patch).filter(([key, value]) => !isDeepStrictEqual(value, otherwise[key as SettingKey])),
  );
}

function invalid(message: string): Problem {
  return new Problem(400, "invalid_settings", message);
}

export function parsePatch(patch: unknown): Partial<Settings> {
  if (typeof patch !== "object" || patch === null || Array.isArray(patch)) {
    throw invalid("Settings must be a JSON object of keys and values.");
  }
  const faults: string[] = [];
  const parsed: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(SETTINGS, key)) {
      faults.push(`${truncate(plainText(key), 60)}: there is no such setting`);
      continue;
    }
    const schema: z.ZodType = isMasked(key, value) ? z.string() : SETTINGS[key as SettingKey].schema;
    const result = schema.safeParse(value);
    if (!result.success) {
      faults.push(
        ...result.error.issues.map((issue) => `${[key, ...issue.path].join(".")}: ${issue.message}`),
      );
    } else if (/(?<!\\)(?:\\\\)*\\u(?:0000|d[89a-f])/i.test(JSON.stringify(result.data))) {
      faults.push(`${key}: contains a NUL or a broken character`);
    } else {
      parsed[key] = result.data;
    }
  }
  if (faults.length > 0) throw invalid(faults.slice(0, 10).join("; "));
  return parsed;
}

function checkTogether(next: Settings, patch: Partial<Settings>): void {
  // `max_instances` may be lowered below `min_instances`, since spending less must always be easy.
  if (patch.min_instances !== undefined && next.min_instances > next.max_instances) {
    throw invalid(`min_instances: ${next.min_instances} is above max_instances (${next.max_instances})`);
  }
  const twice = Object.keys(next.worker_vars).find((name) => Object.hasOwn(next.worker_env, name));
  if (twice !== undefined && (patch.worker_vars || patch.worker_env)) {
    const [key, other] = patch.worker_vars ? ["worker_vars", "worker_env"] : ["worker_env", "worker_vars"];
    throw invalid(`${key}.${twice}: it is in ${other} too. Keep it in worker_env only if it is a secret`);
  }
  if (patch.offer_filter === undefined) return;
  try {
    dialect.checkFilter(patch.offer_filter);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw invalid(`offer_filter: ${error.message.replace(/^offer_filter: /, "")}`);
  }
}
