import { MIN_SECRET_LENGTH, REDACTED } from "@/server/core/secrets";
import type { Settings } from "./schema";

/** Free text, any part of which may be a secret. */
export const SCRIPTS = ["worker_onstart", "worker_command", "worker_ready_command", "queue_sql"] as const;

function maskValues(env: Settings["worker_env"], fromLength: number): Settings["worker_env"] {
  return Object.fromEntries(
    Object.entries(env).map(([name, value]) => [name, value.length >= fromLength ? REDACTED : value]),
  );
}

/** Hides an address's login and query. Patterns are used, since `URL` cannot parse a template. */
function maskAddress(address: string): string {
  return address.replace(/(?<=:\/\/).*(?=@)/, REDACTED).replace(/(?<=\?).+/, REDACTED);
}

/** The settings as an operator sees them. Scripts are not masked, so that they can be edited. */
export function operatorSettings<Some extends Partial<Settings>>(settings: Some): Some {
  if (!settings.worker_env) return settings;
  return { ...settings, worker_env: maskValues(settings.worker_env, MIN_SECRET_LENGTH) };
}

/** The settings for an export, a read-only token or the history: without anything that may be a secret. */
export function maskedSettings<Some extends Partial<Settings>>(settings: Some): Some {
  const masked: Partial<Settings> = {};
  for (const key of SCRIPTS) if (settings[key]) masked[key] = REDACTED;
  if (settings.worker_env) masked.worker_env = maskValues(settings.worker_env, 1);
  if (settings.status_url) masked.status_url = maskAddress(settings.status_url);
  return { ...settings, ...masked };
}

export function isMasked(key: string, value: unknown): value is string {
  if (typeof value !== "string") return false;
  if (key === "status_url") return value.includes(REDACTED);
  return SCRIPTS.some((script) => script === key) && value.trim() === REDACTED;
}

/**
 * Puts back the stored value wherever a form or an export sends a masked one. `missing` names the masked
 * values that match nothing stored, such as a password for another address.
 */
export function unmask(
  patch: Partial<Settings>,
  stored: Settings,
): { values: Partial<Settings>; missing: string[] } {
  const values = { ...patch };
  const missing: string[] = [];
  for (const key of [...SCRIPTS, "status_url"] as const) {
    const value = patch[key];
    if (!isMasked(key, value)) continue;
    if (value.trim() === maskedSettings(stored)[key]) values[key] = stored[key];
    else missing.push(key);
  }
  for (const key of ["worker_env", "worker_vars"] as const) {
    for (const [name, value] of Object.entries(patch[key] ?? {})) {
      if (value !== REDACTED) continue;
      if (Object.hasOwn(stored[key], name))
        values[key] = { ...values[key], [name]: String(stored[key][name]) };
      else missing.push(`${key}.${name}`);
    }
  }
  return { values, missing };
}
