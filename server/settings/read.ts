import type { Core } from "@/server/context";
import { DEFAULT_SETTINGS, type Settings } from "./schema";

/** Reads afresh each time, so that a change takes effect at once on every replica. */
export async function readSettings(core: Pick<Core, "db" | "secrets">): Promise<Settings> {
  const rows = await core.db.setting.findMany();
  const stored = rows.filter((row) => Object.hasOwn(DEFAULT_SETTINGS, row.key));
  const settings: Settings = {
    ...DEFAULT_SETTINGS,
    ...Object.fromEntries(stored.map((row) => [row.key, row.value])),
  };
  core.secrets.add(...Object.values(settings.worker_env));
  return settings;
}
