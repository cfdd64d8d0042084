import { isDeepStrictEqual } from "node:util";
import type { z } from "zod";
import type { Core } from "@/server/context";
import type { Actor } from "@/server/core/actor";
import { Problem } from "@/server/core/errors";
import { REDACTED } from "@/server/core/secrets";
import { plainText, truncate } from "@/server/core/text";
import { withFleetLock } from "@/server/db/fleet-lock";
import { parseOfferFilter } from "@/server/providers/vast/filter";
import { publicSettings } from "./mask";
import { readSettings } from "./read";
import { SETTINGS, type SettingKey, type Settings } from "./schema";

/** Applies every key of the patch or none, and records who changed what. */
export async function updateSettings(core: Core, patch: unknown, actor: Actor): Promise<Settings> {
  const parsed = parsePatch(patch);

  // Under the gate's lock, so that no request is admitted against a cap that has just been lowered.
  return withFleetLock(core, async (tx) => {
    const before = await readSettings(tx);
    const next = { ...before, ...parsed };
    next.worker_env = restoreMasked(next.worker_env, before.worker_env);
    checkTogether(next, parsed);

    const at = tx.clock.now();
    for (const key of Object.keys(parsed) as SettingKey[]) {
      if (isDeepStrictEqual(before[key], next[key])) continue;
      const json = (settings: Settings): string => JSON.stringify(settings[key]);
      await tx.db.$executeRaw`
        INSERT INTO "Setting" (key, value) VALUES (${key}, ${json(next)}::text::jsonb)
        ON CONFLICT (key) DO UPDATE SET value = excluded.value`;
      await tx.db.$executeRaw`
        INSERT INTO "SettingChange" (key, before, after, actor, at)
        VALUES (${key}, ${json(publicSettings(before))}::text::jsonb, ${json(publicSettings(next))}::text::jsonb,
                ${actor}, ${at.toISOString()}::text::timestamptz)`;
    }
    tx.secrets.add(...Object.values(next.worker_env));
    tx.signals.nudge("reconcile");
    tx.signals.nudge("agent");
    tx.signals.changed();
    return next;
  });
}

function invalid(message: string): Problem {
  return new Problem(400, "invalid_settings", message);
}

function parsePatch(patch: unknown): Partial<Settings> {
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
    const schema: z.ZodType = SETTINGS[key as SettingKey].schema;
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

/** A masked value that comes back from a form or an export means "leave it as it is". */
function restoreMasked(env: Record<string, string>, stored: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).map(([name, value]) => {
      if (value !== REDACTED) return [name, value];
      const kept = Object.hasOwn(stored, name) ? stored[name] : undefined;
      if (kept === undefined)
        throw invalid(`worker_env.${name}: exports leave secrets out, so enter its value`);
      return [name, kept];
    }),
  );
}

function checkTogether(next: Settings, patch: Partial<Settings>): void {
  // Lowering the cap below the minimum is allowed: it must always be easy to spend less, and caps outrank it.
  if (patch.min_instances !== undefined && next.min_instances > next.max_instances) {
    throw invalid(`min_instances: ${next.min_instances} is above max_instances (${next.max_instances})`);
  }
  if (patch.offer_filter === undefined) return;
  try {
    parseOfferFilter(patch.offer_filter);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw invalid(`offer_filter: ${error.message.replace(/^offer_filter: /, "")}`);
  }
}
