import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { instanceByVastId } from "@/server/instances/lookup";
import { saveInstance } from "@/server/instances/save";

/** For an image that makes a new host key at each start: the next key that it shows is pinned instead. */
export function forgetHostKey(core: Core, vastId: number): Promise<void> {
  return withFleetLock(core, async (tx) => {
    const instance = await instanceByVastId(tx, vastId);
    await saveInstance(tx, instance, { ...instance, sshHostKey: null });
  });
}
