import type { Core } from "@/server/context";
import type { Instance } from "@/server/db/types";
import type { CreateRequest } from "@/server/providers/vast/types";
import type { Settings } from "@/server/settings/schema";
import { workerToken } from "./identity";

/** Curio then stores `C.` and the instance's id as the machine's name, by which we match the two. */
const ONSTART_PREFIX = "export CURIO_NODE_NAME=$VAST_CONTAINERLABEL";

/** What vast.ai is asked to run for a rental. `worker_env` cannot replace the rental's identity. */
export function createRequest(
  { installation, config }: Core,
  instance: Instance,
  settings: Settings,
): CreateRequest {
  const { offerId, label, image } = instance;
  if (offerId === null || label === null || image === null) {
    throw new Error(`Instance ${instance.id} was not made by a rental.`);
  }
  return {
    offerId,
    label,
    image,
    diskGb: settings.worker_disk_gb,
    onstart: [ONSTART_PREFIX, settings.worker_onstart?.replace(/\r\n?/g, "\n")].filter(Boolean).join("\n"),
    env: {
      MIN_RATE: String(settings.min_jobs_per_hour),
      ...settings.worker_env,
      ...(config.workerUrl && { FLEETWARDEN_WORKER_URL: config.workerUrl }),
      FLEETWARDEN_WORKER_TOKEN: workerToken(installation, label),
      FLEETWARDEN_LABEL: label,
    },
  };
}
