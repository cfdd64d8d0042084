import type { AlertInput } from "@/server/alerts/raise";
import { after, MINUTE_MS } from "@/server/core/clock";
import { counted } from "@/server/core/format";
import { tunnelsOf } from "@/server/settings/pool-tunnels";
import { missingTunnels, REMOVED_AFTER_MINUTES, threatenedUrl } from "@/server/workloads/curio/storage";
import { clusterVersions, releaseOf } from "@/server/workloads/curio/version";
import { alert, listIds, type Standing } from "./standing";

export function curioAlerts(standing: Standing): AlertInput[] {
  return [exhaustedSectors, failingStorage, unreachedStorage, otherVersions].flatMap((each) =>
    each(standing),
  );
}

function exhaustedSectors({ tick: { picture } }: Standing): AlertInput[] {
  const sectors = picture.demand.reading?.exhaustedJobs ?? 0;
  if (sectors === 0) return [];
  const detail = `${counted(sectors, "sector has", "sectors have")} no proof and no task. No machine will take them until they are restarted.`;
  return [alert("retries_exhausted", "warning", "Some sectors have run out of retries", detail)];
}

/** The alert stays after the rentals are gone, since removing them does not end the danger. */
function failingStorage({ tick, instances, minutesHeld, heldBefore }: Standing): AlertInput[] {
  const storage = tick.picture.demand.reading?.storage;
  const threat = threatenedUrl(storage);
  const first = threat ?? storage?.failing[0];
  const concernsUs = heldBefore("storage_ping") || instances.some(({ state }) => state !== "stopped");
  if (minutesHeld("storage_ping", first !== undefined && concernsUs) < 0 || !first) return [];

  const removedAt = after(new Date(first.sinceMs), REMOVED_AFTER_MINUTES * MINUTE_MS).toISOString();
  const others = (storage?.failing.length ?? 0) - 1;
  const detail = [
    `${first.url}${others > 0 ? ` (and ${others} more)` : ""} failed its ping: ${first.reason}.`,
    `Unless one succeeds, Curio removes the URL from ${removedAt} on, and with a path's last URL its record of the sectors there.`,
    threat
      ? "It answers Fleetwarden, so rentals probably cannot reach it: they are being taken out of the cluster."
      : "It does not answer Fleetwarden either, so the rentals are left as they are.",
  ];
  return [alert("storage_ping", "critical", "A storage URL fails Curio's pings", detail.join(" "))];
}

/** With no tunnels configured, the rentals are assumed to reach the storage some other way. */
function unreachedStorage({ tick: { ctx, picture, settings } }: Standing): AlertInput[] {
  const tunnels = tunnelsOf(ctx.config, settings);
  const missing = missingTunnels(picture.demand.reading?.storage?.urls ?? [], tunnels);
  if (tunnels.length === 0 || missing.length === 0) return [];
  const detail = `Rentals must reach every storage URL. If these are your storage nodes, add them to FLEETWARDEN_TUNNELS and restart: ${missing.slice(0, 20).join(",")}`;
  return [alert("storage_untunnelled", "warning", "No tunnel leads to some of Curio's storage", detail)];
}

function otherVersions({ tick: { picture }, instances }: Standing): AlertInput[] {
  const workers = picture.demand.reading?.workers ?? [];
  const versionOf = new Map(workers.map(({ id, version }) => [id, version && releaseOf(version)]));
  const cluster = clusterVersions(workers, new Set(instances.map(({ workerId }) => workerId)));
  const odd = instances.filter(({ workerId }) => {
    const version = versionOf.get(workerId ?? "");
    return version && cluster.length > 0 && !cluster.includes(version);
  });
  if (odd.length === 0) return [];
  const versions = [...new Set(odd.map(({ workerId }) => versionOf.get(workerId ?? "")))];
  const detail = `Instances ${listIds(odd)} run ${versions.join(", ")}, and your own nodes run ${cluster.join(", ")}. A newer node upgrades the cluster's database as it starts. Build worker_image with the cluster's version.`;
  return [alert("curio_version", "warning", "Rentals run another version of Curio", detail)];
}
