import { truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { assertLease, type Lease } from "@/server/db/lease";
import { transaction } from "@/server/db/transaction";
import type { Instance } from "@/server/db/types";
import { type Contact, withContact } from "@/server/instances/contact";
import { cleanLog } from "@/server/instances/logs";
import { saveInstances } from "@/server/instances/save";

/** What has been learnt about one rental and is not stored yet. */
export interface News {
  instanceId: number;
  contact?: Contact | null;
  hostKey?: string | null;
  /** Left out when it has not changed. */
  tunnelError?: string | null;
}

/** Cleans and shortens a problem for storing, since it may contain text from the host. */
export function tunnelErrorOf(core: Core, problem: string | null): string | null {
  return problem && truncate(cleanLog(core, problem), 500);
}

export function recordNews(core: Core, lease: Lease, news: readonly News[]): Promise<void> {
  const byId = new Map(news.map((each) => [each.instanceId, each]));
  return transaction(core, async (fenced) => {
    await assertLease(fenced, lease);
    await withFleetLock(fenced, async (tx) => {
      const instances = await tx.db.instance.findMany({ where: { id: { in: [...byId.keys()] } } });
      const changes = instances.map((before) => ({
        before,
        after: withNews(before, byId.get(before.id) as News, tx.clock.now()),
      }));
      await saveInstances(tx, changes);
    });
  });
}

function withNews(instance: Instance, news: News, now: Date): Instance {
  const { contact, hostKey = null, tunnelError = instance.tunnelError } = news;
  return {
    ...(contact ? withContact(instance, contact) : instance),
    sshHostKey: instance.sshHostKey ?? hostKey,
    tunnelError,
    tunnelDownSince: tunnelError === null ? null : (instance.tunnelDownSince ?? now),
  };
}
