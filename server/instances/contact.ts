import { latest, minutesSince } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { Instance } from "@/server/db/types";
import { providerStatus } from "@/server/providers/status";
import type { ContainerStatus, SshAddress } from "@/server/providers/types";

/** We contact a rental this many times within `max_unattended_minutes`, so that a few missed contacts do no harm. */
const CONTACTS_PER_LIMIT = 6;
const MAX_GAP_MINUTES = 5;

/** An unreachable host is still tried, since the marketplace may be wrong about it. */
const NO_CONTAINER: readonly ContainerStatus[] = ["provisioning", "booting", "stopped"];

const FIELDS = {
  id: true,
  vastId: true,
  pool: true,
  bootedAt: true,
  sshAddresses: true,
  sshHostKey: true,
  supervised: true,
  unattendedMinutes: true,
  contactAt: true,
  tunnelError: true,
} as const;

/** What it takes to keep in touch with an instance. */
export type Rental = Pick<Instance, keyof typeof FIELDS> & { vastId: number };

/** A contact that reset a rental's self-destruct watch, with the limit that it set. */
export interface Contact {
  at: Date;
  unattendedMinutes: number;
}

/**
 * Returns our rentals whose containers should be up. One that is being destroyed is left out, so that it destroys
 * itself if our own destroy never gets through.
 */
export async function runningRentals({ db }: Pick<Core, "db">, only: "watched" | "all"): Promise<Rental[]> {
  const rentals = await db.instance.findMany({
    select: { ...FIELDS, vastStatus: true, intendedStatus: true, statusMessage: true },
    where: {
      managed: true,
      state: { in: ["loading", "parameters", "benchmark", "running", "draining"] },
      vastId: { not: null },
      ...(only === "watched" && { OR: [{ supervised: true }, { unattendedMinutes: { not: null } }] }),
    },
    orderBy: { id: "asc" },
  });
  const up = rentals.filter((rental) => !NO_CONTAINER.includes(providerStatus(rental).container));
  return up as Rental[];
}

export function addressesOf({ sshAddresses }: Pick<Instance, "sshAddresses">): SshAddress[] {
  return sshAddresses as unknown as SshAddress[];
}

/** Whether to reset the rental's self-destruct watch now. `limitMinutes` is the current setting, or 0 for none. */
export function isContactDue(rental: Rental, limitMinutes: number, now: Date): boolean {
  const { supervised, unattendedMinutes, contactAt, bootedAt } = rental;
  if (!supervised && unattendedMinutes === null) return false;
  // A boot starts the watch again with the limit that it was rented with.
  if (contactAt === null || contactAt < bootedAt || (unattendedMinutes ?? 0) !== limitMinutes) return true;
  const gapMinutes = Math.min(MAX_GAP_MINUTES, limitMinutes / CONTACTS_PER_LIMIT || MAX_GAP_MINUTES);
  return Math.abs(minutesSince(contactAt, now)) >= gapMinutes;
}

export function withContact(instance: Instance, { at, unattendedMinutes }: Contact): Instance {
  return { ...instance, contactAt: latest(instance.contactAt ?? at, at), unattendedMinutes };
}
