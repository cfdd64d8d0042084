import { z } from "zod";
import type { Core } from "@/server/db/core";
import { defineFact } from "@/server/db/facts";
import { withFleetLock } from "@/server/db/fleet-lock";
import type { Instance } from "@/server/db/types";
import { letCapsOnlyAlert } from "@/server/settings/caps-in-pause";
import { readSettings } from "@/server/settings/read";
import { updateSettings } from "@/server/settings/update";
import { labelledAtMs } from "./identity";

/**
 * A twin is a second installation with our identity, as when one backup is restored twice. We record every rental
 * before sending it, so a new instance with our label and no record was rented by a twin.
 */
const watchSchema = z.object({
  /** Between two processes the database may have been restored or copied, so each begins its own watch. */
  processId: z.string(),
  /** When the watch began, and the newest instance that was known by then. */
  sinceMs: z.number(),
  afterInstanceId: z.number(),
  /** The latest rentals that a twin has made. They are forgotten when the operator resumes. */
  sighted: z.array(z.object({ vastId: z.number().nullable() })),
});

type Watch = z.infer<typeof watchSchema>;

const watchFact = defineFact("twin_watch", watchSchema.nullable(), null);

/** The rentals that show a twin, until the operator resumes. */
export async function twinRentals(core: Pick<Core, "db" | "log">): Promise<Watch["sighted"]> {
  return (await watchFact.read(core))?.sighted ?? [];
}

/** Pauses this installation if it finds a twin. Call it with our instances after each good listing. */
export async function watchForTwin(core: Core, instances: readonly Instance[]): Promise<void> {
  const watch = await watchFact.read(core);
  const afterInstanceId = Math.max(0, ...instances.map(({ id }) => id));
  const resumed = Boolean(watch?.sighted.length) && !(await readSettings(core)).paused;
  if (!watch || resumed || watch.processId !== core.processId) {
    const sighted = resumed ? [] : (watch?.sighted ?? []);
    const sinceMs = core.clock.now().getTime();
    return watchFact.write(core, { processId: core.processId, sinceMs, afterInstanceId, sighted });
  }

  const rentals = await rentedByAnother(core, instances, watch);
  if (rentals.length === 0) return;
  await withFleetLock(core, async (tx) => {
    await updateSettings(tx, { paused: true }, "planner");
    // The twin's caps may differ from ours, and each would go on destroying what the other rents.
    await letCapsOnlyAlert(tx);
    await watchFact.write(tx, {
      ...watch,
      afterInstanceId,
      sighted: rentals.map(({ vastId }) => ({ vastId })),
    });
  });
}

/** A label says when it was made, so a rental from before a restore does not count, however late it is listed. */
async function rentedByAnother(
  core: Core,
  instances: readonly Instance[],
  watch: Watch,
): Promise<Instance[]> {
  const unknown = instances.filter(
    ({ id, rentedBy, label }) =>
      id > watch.afterInstanceId &&
      rentedBy === null &&
      (labelledAtMs(core.installation, label) ?? 0) > watch.sinceMs,
  );
  if (unknown.length === 0) return [];
  // One create of ours can make two instances with one label.
  const ourOwn = await core.db.instance.findMany({
    where: { label: { in: unknown.flatMap(({ label }) => label ?? []) }, rentedBy: { not: null } },
  });
  return unknown.filter(({ label }) => !ourOwn.some((each) => each.label === label));
}
