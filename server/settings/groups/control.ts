import { z } from "zod";
import { DEFAULT_WORKLOAD } from "@/server/workloads/all";
import { WORKLOADS } from "@/server/workloads/types";
import { setting } from "../define";

export const control = {
  workload: setting(
    z.enum(WORKLOADS),
    DEFAULT_WORKLOAD,
    "The kind of job: `generic` is any ordinary GPU job. It chooses the defaults of the settings that you have not set, and the console's words.",
  ),
  autonomy: setting(
    z.enum(["observe", "approve", "auto"]),
    "approve",
    "`observe` records what would be done, `approve` asks before spending or destroying, and `auto` acts. What you ask for yourself is always carried out.",
  ),
  paused: setting(
    z.boolean(),
    false,
    "Stops new decisions by the planner and the agent, and holds their unsent ones. Caps, protective cordons and destroys already sent go on.",
  ),
  scaling: setting(
    z.enum(["planner", "agent"]),
    "planner",
    "Who rents and releases. With `agent` the planner only advises, unless the model is absent or has failed for two runs in a row.",
  ),
  approval_minutes: setting(z.number().positive().max(10_080), 60, "How long a request waits for approval."),
  tick_seconds: setting(z.number().min(1).max(3_600), 20, "How often demand and the instance list are read."),
  max_blind_minutes: setting(
    z.number().positive(),
    120,
    "After this long without demand data, machines that a diagnosis shows idle are released.",
  ),
};
