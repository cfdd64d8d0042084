import type { Core } from "@/server/db/core";
import { withDefaults } from "./defaults";
import { SETTINGS, type Settings } from "./schema";
import { noteSecrets } from "./secrets";

/** The settings that the operator has set. The others follow their defaults. */
export async function readChosen({ db }: Pick<Core, "db">): Promise<Partial<Settings>> {
  const rows = await db.setting.findMany();
  const known = rows.filter((row) => Object.hasOwn(SETTINGS, row.key));
  return Object.fromEntries(known.map((row) => [row.key, row.value]));
}

/** Reads afresh each time, so that a change takes effect at once on every replica. */
export async function readSettings(core: Pick<Core, "db" | "secrets">): Promise<Settings> {
  const settings = withDefaults(await readChosen(core));
  noteSecrets(core.secrets, settings);
  return settings;
}
