import { z } from "zod";
import { dialect } from "@/server/providers/dialect";
import { INITIAL_DEFAULTS } from "@/server/workloads/all";
import { setting } from "../define";

/** Room is left for the lines that we put around the operator's script. */
const MAX_ONSTART_CHARACTERS = dialect.limits.onstartCharacters - 548;

const environment = z
  .record(z.string().min(1).max(100), z.string().max(4_096))
  .refine((env) => JSON.stringify(env).length <= 30_000, "vast.ai allows about 32,000 characters in all");

export const rental = {
  worker_image: setting(
    z
      .string()
      .trim()
      .regex(/^[\w][\w./:@-]{0,499}$/, "expected an image name such as acme/worker:1.2")
      .nullable(),
    null,
    "The Docker image that each rental runs. Nothing is rented until it is set. Changing it, or the commands, variables or disk, replaces the running machines: one first, and the rest once that one has worked.",
  ),
  worker_onstart: setting(
    z.string().max(MAX_ONSTART_CHARACTERS).nullable(),
    null,
    "Shell commands that vast.ai runs at each boot, in place of the image's entrypoint. They prepare for `worker_command`, or without it start the worker.",
  ),
  worker_env: setting(
    environment,
    {},
    "Secret variables for the worker. Values of 8 characters or more are never shown again, and are blanked out in logs. Shorter ones are shown to operators only.",
  ),
  worker_vars: setting(
    environment,
    {},
    "Variables for the worker that are not secret. They are shown, exported and left in logs. A name may not be in `worker_env` too.",
  ),
  worker_disk_gb: setting(
    z.number().min(8).max(20_000),
    INITIAL_DEFAULTS.worker_disk_gb,
    "The disk to rent with each machine.",
  ),
  worker_download_gb: setting(
    z.number().min(0).max(20_000),
    INITIAL_DEFAULTS.worker_download_gb,
    "What a new machine downloads before it can work. Hosts charge for it by the gigabyte.",
  ),
  min_jobs_per_hour: setting(
    z.number().min(0),
    INITIAL_DEFAULTS.min_jobs_per_hour,
    "Given to each worker as `MIN_RATE`, which it sends back when it registers. A machine whose benchmark is slower is released. 0 sets no minimum.",
  ),
  tunnel_ports: setting(
    z.array(z.number().int().min(1).max(65_535)).max(100).nullable(),
    null,
    "The tunnels that machines get, by their port on the rental, such as `[6379]`. Empty gives them all of `FLEETWARDEN_TUNNELS`, and `[]` none.",
  ),
  offer_filter: setting(
    z.string().trim().max(2_000),
    INITIAL_DEFAULTS.offer_filter,
    "Which offers may be rented, in the syntax and units of `vastai search offers`.",
  ),
};
