import type { Config } from "@/server/core/config";
import type { Core } from "@/server/db/core";
import type { Instance } from "@/server/db/types";
import type { CreateRequest } from "@/server/providers/types";
import { withUnixLines } from "@/server/settings/launch";
import { tunnelsOf } from "@/server/settings/pool-tunnels";
import type { Settings } from "@/server/settings/schema";
import { ONSTART_PREFIXES } from "@/server/workloads/all";
import { workerToken } from "./identity";
import { loginFor } from "./image-registry";
import { TUNNELLED_LISTENER_PORT, unattendedSeconds } from "./on-machine";
import { packedVariables, UNPACK } from "./pack";

/** Defined in worker/begin.sh. The blank line ends an operator's last line, even one that ends in a backslash. */
const START_SUPERVISOR = "\nfleetwarden_start 0";

export type LaunchSettings = Pick<
  Settings,
  | "worker_disk_gb"
  | "worker_onstart"
  | "worker_command"
  | "worker_ready_command"
  | "worker_env"
  | "worker_vars"
  | "min_jobs_per_hour"
  | "max_unattended_minutes"
  | "tunnel_ports"
>;
export type LaunchConfig = Pick<Config, "workerUrl" | "vastUrl" | "tunnels">;

/** What vast.ai is asked to run for a rental. The operator's variables cannot replace the rental's identity. */
export function createRequest(
  { installation, config }: Pick<Core, "installation" | "config">,
  {
    id,
    offerId,
    label,
    image,
    bidDollarsPerHour,
  }: Pick<Instance, "id" | "offerId" | "label" | "image" | "bidDollarsPerHour">,
  settings: LaunchSettings,
): CreateRequest {
  if (offerId === null || label === null || image === null) {
    throw new Error(`Instance ${id} was not made by a rental.`);
  }
  return {
    offerId,
    label,
    image,
    login: loginFor(image, config.registryLogin),
    diskGb: settings.worker_disk_gb,
    bidDollarsPerHour: bidDollarsPerHour ?? undefined,
    onstart: onstartScript(settings),
    env: {
      ...rentalVariables(config, settings),
      FLEETWARDEN_WORKER_TOKEN: workerToken(installation, label),
      FLEETWARDEN_LABEL: label,
    },
  };
}

/** What a rental's record keeps of how it was launched, since the settings may change while it runs. */
export function launchedWith(settings: LaunchSettings): Pick<Instance, "supervised" | "unattendedMinutes"> {
  return {
    supervised: settings.worker_command !== null,
    unattendedMinutes: hasScripts(settings) ? (settings.max_unattended_minutes ?? 0) : null,
  };
}

/** Returns every variable of a rental except its label and its token. */
export function rentalVariables(config: LaunchConfig, settings: LaunchSettings): Record<string, string> {
  return {
    MIN_RATE: String(settings.min_jobs_per_hour),
    ...settings.worker_vars,
    ...settings.worker_env,
    ...(config.workerUrl && { FLEETWARDEN_WORKER_URL: config.workerUrl }),
    ...(hasScripts(settings) && scriptVariables(config, settings)),
  };
}

/** A supervised rental gets the self-destruct watch even with no limit, so that one can be set while it runs. */
function hasScripts(settings: LaunchSettings): boolean {
  return settings.worker_command !== null || settings.max_unattended_minutes !== null;
}

function onstartScript(settings: LaunchSettings): string {
  return [
    ...ONSTART_PREFIXES,
    hasScripts(settings) && UNPACK,
    withUnixLines(settings.worker_onstart ?? ""),
    settings.worker_command !== null && START_SUPERVISOR,
  ]
    .filter(Boolean)
    .join("\n");
}

function scriptVariables(config: LaunchConfig, settings: LaunchSettings): Record<string, string> {
  const watch = {
    FLEETWARDEN_VAST_URL: config.vastUrl,
    FLEETWARDEN_UNATTENDED_SECONDS: String(unattendedSeconds(settings.max_unattended_minutes)),
  };
  if (settings.worker_command === null) return { ...watch, ...packedVariables(null) };
  return {
    ...watch,
    FLEETWARDEN_SUPERVISED: "1",
    FLEETWARDEN_WORKER_URL: config.workerUrl ?? `http://127.0.0.1:${TUNNELLED_LISTENER_PORT}`,
    ...packedVariables({
      command: withUnixLines(settings.worker_command),
      readyCommand: withUnixLines(settings.worker_ready_command ?? ""),
      tunnelPorts: tunnelsOf(config, settings).map(({ rentalPort }) => rentalPort),
    }),
  };
}
