import { DEFAULT_POOL } from "@/server/core/pool-name";
import type { Core } from "@/server/db/core";
import type { SourceVariable } from "@/server/demand/source";
import { readChosen } from "@/server/settings/read";
import { updateSettings } from "@/server/settings/update";

const ACTOR = "operator:first-start";

/**
 * Makes a new installation `generic` if its queue is at `QUEUE_URL`. Commands such as `doctor` open the database
 * before the first start, perhaps with another source, so the choice is made again until the fleet is first managed.
 */
export async function chooseFirstWorkload(core: Core, source: SourceVariable | undefined): Promise<void> {
  // Any lease row means that the fleet has been managed: the first tick creates one, and it is never deleted.
  if ((await core.db.lease.count()) > 0) return;
  const { workload } = await readChosen(core);
  if (workload === undefined) {
    if (source === "QUEUE_URL") await updateSettings(core, { workload: "generic" }, ACTOR);
    return;
  }
  const last = await core.db.settingChange.findFirst({
    where: { pool: DEFAULT_POOL, key: "workload" },
    orderBy: { id: "desc" },
  });
  if (source !== "QUEUE_URL" && last?.actor === ACTOR) await updateSettings(core, {}, ACTOR, ["workload"]);
}
