import { z } from "zod";
import { setting } from "../define";

const command = z.string().trim().min(1).max(2_000).nullable();

export const worker = {
  worker_command: setting(
    command,
    null,
    "The shell command that runs your worker in the foreground. Fleetwarden's supervisor starts it after `worker_onstart`, restarts it when it ends, and sends it one TERM to drain it.",
  ),
  worker_ready_command: setting(
    command,
    null,
    "A shell command that succeeds once the worker can take jobs, such as after it has loaded its model. Without it, the worker is ready as soon as it runs.",
  ),
  max_unattended_minutes: setting(
    z.number().positive().max(525_600).nullable(),
    null,
    "A machine that has heard nothing from Fleetwarden for this long drains and destroys itself. With `worker_command` the default is 120.",
  ),
  allow_tokenless_workers: setting(
    z.boolean(),
    false,
    "Accepts worker calls without a token, for images that send none: only from a loopback or private address, and only for instances that we manage. Such workers can speak for one another, so keep the listener behind a private tunnel.",
  ),
};
