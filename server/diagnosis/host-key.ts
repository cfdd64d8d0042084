import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { instanceByVastId } from "@/server/instances/lookup";
import { saveInstance } from "@/server/instances/save";

/** Forgets the pinned SSH host key, so that the next one is accepted. Some images make a new key at each start. */
export function forgetHostKey(core: Core, vastId: number): Promise<void> {
  return withFleetLock(core, async (tx) => {
    const instance = await instanceByVastId(tx, vastId);
    await saveInstance(tx, instance, { ...instance, sshHostKey: null });
  });
}
