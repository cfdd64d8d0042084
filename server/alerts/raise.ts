import { keyInPool } from "@/server/core/pool-name";
import { plainText, truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import type { Alert, Severity } from "@/server/db/types";
import { ALERT_KINDS, type AlertKind } from "./kinds";

const MAX_KEY_CHARACTERS = 300;
const MAX_TITLE_CHARACTERS = 200;
const MAX_DETAIL_CHARACTERS = 1_500;

export interface AlertInput {
  /** Names the incident. Raising the same key again updates it, and notifies only if it is more severe. */
  key: string;
  kind: AlertKind;
  severity: Severity;
  title: string;
  detail: string;
  /** The console page to link to, if not the kind's own. */
  path?: string;
  /** Absent when it concerns the whole fleet. */
  pool?: string;
}

/** Makes the alert a pool's own. `named` puts the pool in its title and its link, for when there are several. */
export function ofPool(alert: AlertInput, pool: string, named: boolean): AlertInput {
  const own = { ...alert, pool, key: keyInPool(pool, alert.key) };
  const path = `${alert.path ?? ALERT_KINDS[alert.kind].path}?pool=${pool}`;
  return named ? { ...own, title: `Pool ${pool}: ${alert.title}`, path } : own;
}

export async function raiseAlert(core: Core, alert: AlertInput): Promise<void> {
  const open = await core.db.alert.findUnique({ where: { openKey: storedKey(alert.key) } });
  await store(core, alert, open?.source ?? null, open);
}

export async function clearAlert(core: Core, key: string): Promise<void> {
  await clearKeys(core, [storedKey(key)]);
}

/** Raises the given alerts and clears the others from this source. Takes one query if nothing has changed. */
export async function syncAlerts(core: Core, source: string, standing: AlertInput[]): Promise<void> {
  const wanted = new Map(standing.map((alert) => [storedKey(alert.key), alert]));
  const rows = await core.db.alert.findMany({ where: { openKey: { not: null } } });
  const open = new Map(rows.map((row) => [row.key, row]));

  for (const [key, alert] of wanted) await store(core, alert, source, open.get(key) ?? null);
  const over = rows.filter((row) => row.source === source && !row.clearedAt && !wanted.has(row.key));
  if (over.length > 0) {
    await clearKeys(
      core,
      over.map((row) => row.key),
    );
  }
}

/** An alert may quote a host or a model, so its text is made plain, bounded and free of secrets. */
export function cleanedAlert(
  core: Pick<Core, "secrets">,
  alert: AlertInput,
): Required<Omit<AlertInput, "key" | "pool">> {
  return {
    kind: alert.kind,
    severity: alert.severity,
    title: core.secrets.clean(alert.title, MAX_TITLE_CHARACTERS).replace(/\s+/g, " "),
    detail: core.secrets.clean(alert.detail, MAX_DETAIL_CHARACTERS),
    path: alert.path ?? ALERT_KINDS[alert.kind].path,
  };
}

async function store(
  core: Core,
  alert: AlertInput,
  source: string | null,
  open: Alert | null,
): Promise<void> {
  const key = storedKey(alert.key);
  const data = { ...cleanedAlert(core, alert), pool: alert.pool ?? null, source, clearedAt: null };
  if (open && Object.entries(data).every(([field, value]) => open[field as keyof Alert] === value)) return;

  // If the incident has ended since it was read, no row is updated and a new incident is created.
  const continued = open && (await core.db.alert.updateMany({ where: { openKey: key }, data })).count > 0;
  if (!continued) {
    const row = { ...data, key, openKey: key, raisedAt: core.clock.now() };
    await core.db.alert.createMany({ data: [row], skipDuplicates: true });
  }
  if (!continued || open.severity !== alert.severity) core.signals.nudge("alerts");
  core.signals.changed();
}

async function clearKeys(core: Core, keys: string[]): Promise<void> {
  const { count } = await core.db.alert.updateMany({
    where: { openKey: { in: keys }, clearedAt: null },
    data: { clearedAt: core.clock.now() },
  });
  if (count > 0) core.signals.changed();
}

function storedKey(key: string): string {
  return truncate(plainText(key), MAX_KEY_CHARACTERS);
}
