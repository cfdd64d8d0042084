import { z } from "zod";
import { INITIAL_DEFAULTS } from "@/server/workloads/all";
import { setting } from "../define";

const minutes = z.number().positive();

export const planning = {
  wait_target_minutes: setting(
    minutes,
    INITIAL_DEFAULTS.wait_target_minutes,
    "95% of jobs should start within this time. The planner finds the cheapest way to meet it.",
  ),
  wait_target_minutes_by_type: setting(
    z.record(z.string().min(1).max(64), minutes),
    {},
    'Wait targets of single job types, such as `{"urgent": 60}`.',
  ),
  rental_type: setting(
    z.enum(["on_demand", "bid", "cheapest"]),
    "on_demand",
    "`bid` rents below the on-demand price, and `cheapest` chooses for each rental. A machine can be outbid without warning, so with either, jobs must be safe to repeat.",
  ),
  jobs_per_hour: setting(
    z.number().positive(),
    INITIAL_DEFAULTS.jobs_per_hour,
    "A first guess at one machine's rate. Measurements replace it, but a worker's own benchmark counts for at most four times as much.",
  ),
  startup_minutes: setting(
    minutes,
    INITIAL_DEFAULTS.startup_minutes,
    "A first guess at the time from renting to the first job. Measurements replace it.",
  ),
  gather_work: setting(
    z.boolean(),
    false,
    "With no machine up, rent as late as the wait target allows, so that a batch of jobs shares one start-up.",
  ),
  max_idle_minutes: setting(
    z.number().min(0).nullable(),
    null,
    "The longest that a surplus machine is kept. Empty leaves it to the planner.",
  ),
  max_stopped_hours: setting(
    z.number().min(0),
    24,
    "The longest that the planner keeps a stopped machine's disk for a quick restart. 0 always destroys.",
  ),
  max_startup_minutes: setting(
    minutes,
    INITIAL_DEFAULTS.max_startup_minutes,
    "A machine that is not ready after this long has failed.",
  ),
};
