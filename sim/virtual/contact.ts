import type { Context } from "@/server/context";
import { withFleetLock } from "@/server/db/fleet-lock";
import { addressesOf, isContactDue, runningRentals, withContact } from "@/server/instances/contact";
import { contactCommand } from "@/server/instances/on-machine";
import { changeInstance } from "@/server/instances/save";
import { ownPool, readPools } from "@/server/settings/pools";
import type { SshClient } from "@/server/ssh/client";
import { createMemorySsh } from "@/sim/hosts/memory-ssh";
import { hearFromFleetwarden } from "@/sim/world/watch";
import type { World } from "@/sim/world/world";

/**
 * An SSH client for the world's rentals, where a rental's port is its id. Writing to a rental's `contact`
 * file resets its self-destruct timer.
 */
export function sshInto(world: World): SshClient {
  const ssh = createMemorySsh(({ port }) => world.conditionOf(port));
  return {
    ...ssh,
    async visit(visit) {
      const result = await ssh.visit(visit);
      const seconds = /echo (\d+) >\S+\/contact"$/.exec(visit.commands[0] ?? "")?.[1];
      const rental = world.rentals.find(({ id }) => id === visit.addresses[0]?.port);
      if (result.ok && seconds && rental) hearFromFleetwarden(world.state, rental, Number(seconds));
      return result;
    },
  };
}

/** Makes the SSH contacts that are due. The simulated hosts keep no connection open, so each is a visit. */
export async function makeContacts(ctx: Context): Promise<void> {
  const rentals = await runningRentals(ctx, "watched");
  if (rentals.length === 0) return;
  const pools = await readPools(ctx);
  const at = ctx.clock.now();
  for (const rental of rentals) {
    const unattendedMinutes = ownPool(rental, pools).settings.max_unattended_minutes ?? 0;
    if (!isContactDue(rental, unattendedMinutes, at)) continue;
    const visit = await ctx.ssh.visit({
      addresses: addressesOf(rental),
      hostKey: rental.sshHostKey,
      commands: [contactCommand(unattendedMinutes)],
      statusPort: null,
      signal: ctx.shutdown,
    });
    if (!visit.ok) continue;
    await withFleetLock(ctx, (tx) =>
      changeInstance(tx, rental.id, (instance) => withContact(instance, { at, unattendedMinutes })),
    );
  }
}
