import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";

/** Makes every later runner id greater than `past`. It never moves the sequence back. */
export function advanceRunnerIds(core: Core, past: number): Promise<void> {
  // Registrations hold the same lock, so none falls between reading the sequence and setting it.
  return withFleetLock(core, async ({ db }) => {
    await db.$queryRaw`
      SELECT setval('"Registration_id_seq"', ${past}::bigint)::text FROM "Registration_id_seq"
      WHERE ${past}::bigint >= last_value`;
  });
}
