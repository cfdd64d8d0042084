import { clamp } from "date-fns/clamp";
import { minutesSince } from "@/server/core/clock";
import { duration } from "@/server/core/format";
import type { Installation, Instance, InstanceState } from "@/server/db/types";
import { isHalted, isUp } from "@/server/providers/status";
import type { ProviderInstance } from "@/server/providers/types";
import { isOurLabel } from "./identity";
import { boot, markGone, moveTo } from "./lifecycle";
import type { NewInstance } from "./save";
import { destroyedItselfBy } from "./unattended";

/** How long vast.ai's instance list may take to show a change. */
export const LISTING_LAG_MINUTES = 5;

/** One good listing. */
export interface Listing {
  /** When its first page was asked for: it says nothing about what happened later. */
  startedAt: Date;
  rows: ProviderInstance[];
  /** The ids that the list omitted and that vast.ai did not know when asked for them one by one. */
  confirmedGone: ReadonlySet<number>;
}

function shownState(row: ProviderInstance): InstanceState {
  if (isHalted(row)) return "stopped";
  return isUp(row) ? "running" : "loading";
}

/** Builds the record of an instance first seen in a listing: someone else's, or one of ours that a backup lacks. */
export function discovered(row: ProviderInstance, installation: Installation, now: Date): NewInstance {
  const managed = isOurLabel(installation, row.label);
  const rentedAt = row.createdAt ?? now;
  const watchSeconds = row.ownNumbers?.FLEETWARDEN_UNATTENDED_SECONDS;
  return {
    vastId: row.id,
    label: row.label,
    managed,
    state: managed ? "loading" : shownState(row),
    rentedAt,
    // An instance of ours has billed since it was rented, and the daily and monthly caps must count that.
    billedUntil: managed ? clamp(rentedAt, { start: installation.createdAt, end: now }) : now,
    image: row.image,
    dollarsPerHour: row.dollarsPerHour ?? 0,
    // Without these we would not keep in contact with it, and it would destroy itself.
    supervised: managed && row.ownNumbers?.FLEETWARDEN_SUPERVISED === 1,
    unattendedMinutes: watchSeconds === undefined ? null : watchSeconds / 60,
  };
}

/** The reply to a create does not say whether the rental is a bid, so the listing has the last word. */
function bidOf({ bidDollarsPerHour }: Instance, row: ProviderInstance): number | null {
  if (!row.isBid) return row.isBid === false ? null : bidDollarsPerHour;
  return bidDollarsPerHour ?? Math.max(0, (row.dollarsPerHour ?? 0) - (row.diskDollarsPerHour ?? 0));
}

function withRow(instance: Instance, row: ProviderInstance, now: Date): Instance {
  const statusChanged = row.vastStatus !== instance.vastStatus;
  const moved = statusChanged || row.statusMessage !== instance.statusMessage;
  const sshAddresses = [row.sshDirect, row.sshProxy].flatMap((address) => (address ? { ...address } : []));
  return {
    ...instance,
    vastId: row.id,
    label: instance.managed ? instance.label : row.label,
    hostId: row.hostId ?? instance.hostId,
    gpuName: instance.gpuName ?? row.gpuName,
    gpuCount: instance.gpuCount ?? row.gpuCount,
    ramGb: instance.ramGb ?? row.ramGb,
    cpuCores: instance.cpuCores ?? row.cpuCores,
    location: instance.location ?? row.location,
    dollarsPerHour: row.dollarsPerHour || instance.dollarsPerHour,
    firstDollarsPerHour: instance.firstDollarsPerHour ?? (instance.dollarsPerHour || row.dollarsPerHour),
    diskDollarsPerHour: row.diskDollarsPerHour ?? instance.diskDollarsPerHour,
    bidDollarsPerHour: bidOf(instance, row),
    contractEndsAt: row.contractEndsAt ?? instance.contractEndsAt,
    listedAt: now,
    missingSince: null,
    vastStatus: row.vastStatus,
    vastStatusSince: statusChanged ? now : (instance.vastStatusSince ?? now),
    intendedStatus: row.intendedStatus,
    statusMessage: row.statusMessage,
    sshAddresses: sshAddresses.length > 0 ? sshAddresses : instance.sshAddresses,
    progressAt: moved ? now : instance.progressAt,
  };
}

/** Handles an instance that we had marked as gone and that is listed after all. */
function returned(instance: Instance, row: ProviderInstance, now: Date): Instance {
  // A listing that lags may first show an instance after we have destroyed it.
  const wasDestroyed = instance.vastId !== null && instance.missingSince === null;
  if (instance.managed && wasDestroyed) {
    if (minutesSince(instance.goneAt ?? now, now) < LISTING_LAG_MINUTES) return instance;
    return { ...moveTo(withRow(instance, row, now), "destroying", now), goneAt: null };
  }
  const listed = { ...withRow(instance, row, now), goneAt: null, goneReason: null, failed: false };
  // One that was ready has not restarted. It will report no new start-up, and its watch has been running all along.
  const ranOn = listed.readyAt !== null && !listed.stoppedByUs && isUp(row);
  return ranOn ? moveTo(listed, "running", now) : boot(listed, now);
}

/**
 * Brings a record into line with its row. `acting` says that a stop, start or reboot of ours is under way, so
 * that a status at odds with the state is expected.
 */
export function applyRow(
  before: Instance,
  row: ProviderInstance,
  acting: boolean,
  listing: Listing,
  now: Date,
): Instance {
  if (before.state === "gone") return returned(before, row, now);
  const instance = withRow(before, row, now);
  if (!instance.managed) return moveTo(instance, shownState(row), now);
  if (instance.state === "unconfirmed") return moveTo(instance, "loading", now);
  if (instance.state === "destroying" || acting || instance.stateSince > listing.startedAt) return instance;
  if (isHalted(instance)) return moveTo(instance, "stopped", now);
  return instance.state === "stopped" && isUp(instance) ? boot(instance, now) : instance;
}

/** Brings a record into line with a good listing that omits it. */
export function applyAbsence(instance: Instance, listing: Listing, now: Date): Instance {
  if (instance.state === "gone" || instance.state === "destroying") return instance;
  const existedSince = instance.listedAt ?? instance.createSentAt;
  if (existedSince === null || existedSince > listing.startedAt) return instance;

  const missing = { ...instance, missingSince: instance.missingSince ?? now };
  if (instance.vastId === null) {
    return isLongMissing(missing, now) ? markGone(missing, "vast.ai never listed it.", now) : missing;
  }
  if (instance.managed && !listing.confirmedGone.has(instance.vastId)) return missing;
  // A machine that starts quickly can report to us before vast.ai shows it anywhere.
  if (instance.listedAt === null && !isLongMissing(missing, now)) return missing;
  const endedAt = instance.managed ? destroyedItselfBy(instance, now) : null;
  if (endedAt) return leftUnattended(missing, endedAt, now);
  // Whatever destroyed this new machine may destroy the next, so count a failed start without blaming the host.
  const startOutcome = instance.startOutcome ?? (instance.rentedBy === null ? null : "excused");
  return markGone({ ...missing, startOutcome }, "It was destroyed outside Fleetwarden.", now);
}

/** Marks an instance as gone once vast.ai has confirmed our destroy. One that was missing may have gone first. */
export function applyDestroy(instance: Instance, reason: string, now: Date): Instance {
  const endedAt = instance.missingSince && destroyedItselfBy(instance, now);
  const gone = endedAt
    ? leftUnattended({ ...instance, goneReason: null }, endedAt, now)
    : markGone(instance, reason, now);
  return { ...gone, missingSince: null };
}

/**
 * Marks a machine that destroyed itself as gone. That is a failed start only if Fleetwarden was running and could not
 * reach it, and the host is not blamed.
 */
function leftUnattended(instance: Instance, endedAt: Date, now: Date): Instance {
  const limit = instance.unattendedMinutes ?? 0;
  const reason = `It destroyed itself, unattended: it had heard nothing from Fleetwarden for ${duration(limit)}.`;
  const wasWatched = instance.listedAt !== null && minutesSince(instance.listedAt, now) < limit;
  const startOutcome = instance.startOutcome ?? (wasWatched && instance.rentedBy !== null ? "excused" : null);
  // Billing waits for a listing, and this one may have come and gone between two.
  const listedAt = instance.listedAt ?? endedAt;
  return { ...markGone({ ...instance, startOutcome, listedAt }, reason, now), goneAt: endedAt };
}

/** Good listings have omitted it for longer than a listing can lag. */
export function isLongMissing(instance: Instance, now: Date): boolean {
  return instance.missingSince !== null && minutesSince(instance.missingSince, now) >= LISTING_LAG_MINUTES;
}
