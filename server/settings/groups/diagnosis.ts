import { z } from "zod";
import { INITIAL_DEFAULTS } from "@/server/workloads/all";
import { curioSetting, setting } from "../define";

const path = z.string().regex(/^\/\P{Cc}{0,299}$/u, "expected an absolute path");
const processNames = z.array(z.string().regex(/^[\w.+@:|-]{1,100}$/, "expected a program's name")).max(20);
const fragment = z.string().trim().min(4).max(200);

const signature = z.strictObject({
  cause: z.string().regex(/^[a-z][a-z0-9_]{0,39}$/, "expected a name such as licence_expired"),
  text: fragment,
  fatal: z.boolean().optional(),
  shared: z.boolean().optional(),
  reboot_helps: z.boolean().optional(),
});

const statusUrl = z
  .string()
  .trim()
  .max(500)
  .regex(
    /^https?:\/\/(?:[^\s{}]|\{(?:runner_id|vast_id)(?:\+\d{1,5})?\})+$/,
    "expected an http address, in which only {runner_id}, {runner_id+N} and {vast_id} are filled in",
  )
  .refine((url) => url.includes("{"), "must contain {runner_id} or {vast_id}, to tell machines apart");

export const diagnosis = {
  diagnosis_max_age_seconds: setting(
    z.number().positive(),
    600,
    "How old a diagnosis may be and still justify stopping, rebooting or destroying an instance.",
  ),
  silent_worker_minutes: setting(
    z.number().positive(),
    30,
    "A ready worker that the queue has shown dead for this long has failed, even when nothing else can be seen.",
  ),
  stuck_worker_minutes: setting(
    z.number().positive(),
    10,
    "A worker that holds jobs, and whose status counters stand still for this long, is hung.",
  ),
  log_paths: setting(
    z.array(path).max(8),
    INITIAL_DEFAULTS.log_paths,
    "The log files whose ends are read over SSH. One that does not exist is passed over.",
  ),
  setup_processes: setting(
    processNames,
    INITIAL_DEFAULTS.setup_processes,
    "Programs of which at least one runs while a machine starts.",
  ),
  worker_processes: setting(
    processNames,
    INITIAL_DEFAULTS.worker_processes,
    "Programs that must all run on a ready machine. `a|b` means either.",
  ),
  download_path: setting(
    path.nullable(),
    INITIAL_DEFAULTS.download_path,
    "The directory that fills during start-up. Its growth counts as progress.",
  ),
  status_port: curioSetting(
    z.number().int().min(1).max(65_535).nullable(),
    INITIAL_DEFAULTS.status_port,
    "The port inside the container on which cuzk serves `/status`. It is read through SSH.",
  ),
  status_url: curioSetting(
    statusUrl.nullable(),
    null,
    "Where your tunnel serves each worker's status, for when SSH is broken: such as `http://127.0.0.1:{runner_id+20000}/status`.",
  ),
  log_start_text: setting(
    fragment.nullable(),
    INITIAL_DEFAULTS.log_start_text,
    "What the worker logs when it starts. Errors before it are history, and many such lines are a crash loop.",
  ),
  log_success_texts: setting(
    z.array(fragment).max(10),
    INITIAL_DEFAULTS.log_success_texts,
    "What the worker logs when it finishes a job. Errors before such a line are history.",
  ),
  extra_signatures: setting(
    z.array(signature).max(50),
    [],
    'Log lines that name a failure in your workload, such as `[{"cause": "licence_expired", "text": "licence has expired"}]`. Add `fatal` if it ends a start-up, `shared` if the cause may lie outside the host, and `reboot_helps`.',
  ),
};
