import type { Core } from "@/server/context";
import { instanceByVastId } from "@/server/fleet/instances";
import { withFleetLock } from "@/server/fleet/lock";
import { saveInstance } from "@/server/fleet/save";

/** For an image that makes a new host key at each start: the next key that it shows is pinned instead. */
export function forgetHostKey(core: Core, vastId: number): Promise<void> {
  return withFleetLock(core, async (tx) => {
    const instance = await instanceByVastId(tx, vastId);
    await saveInstance(tx, instance, { ...instance, sshHostKey: null });
  });
}
