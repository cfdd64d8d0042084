import { after, MINUTE_MS, msSince } from "@/server/core/clock";
import type { Core } from "./core";

/** A reservation dated further ahead than this was made before the clock was set back, and is dropped. */
const MAX_CLOCK_SKEW_MS = MINUTE_MS;

/** Reserves the next turn for `key`, `gapMs` after any replica's last, and returns how many ms to wait. */
export function databasePacer(
  core: Pick<Core, "db" | "clock">,
): (key: string, gapMs: number) => Promise<number> {
  return async (key, gapMs) => {
    const now = core.clock.now();
    const ifFree = after(now, Math.ceil(gapMs));
    const [turn] = await core.db.$queryRaw<[{ nextAt: Date }]>`
      INSERT INTO "Pace" AS pace (key, "reservedAt", "nextAt") VALUES (${key}, ${now}, ${ifFree})
      ON CONFLICT (key) DO UPDATE SET
        "reservedAt" = excluded."reservedAt",
        "nextAt" = CASE
          WHEN pace."nextAt" < excluded."reservedAt" OR pace."reservedAt" > ${after(now, MAX_CLOCK_SKEW_MS)}
          THEN excluded."nextAt"
          ELSE pace."nextAt" + (excluded."nextAt" - excluded."reservedAt") END
      RETURNING "nextAt"`;
    return msSince(ifFree, turn.nextAt);
  };
}
