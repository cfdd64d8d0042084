import { z } from "zod";
import { curioSetting, setting } from "../define";

const query = z.string().trim().min(1).max(2_000).nullable();

export const demand = {
  queue_kind: setting(
    z.enum(["bullmq", "celery", "rq", "rabbitmq", "sql"]).nullable(),
    null,
    "The kind of queue at `QUEUE_URL`.",
  ),
  queue_names: setting(
    z.array(z.string().trim().min(1).max(255)).max(100),
    [],
    "The queues to serve, or the job types where the source has no queues by name. Empty serves all that no other pool names.",
  ),
  ignored_queues: setting(
    z.array(z.string().trim().min(1).max(255)).max(10_000),
    [],
    "The queues or job types that an empty `queue_names` leaves out. A deleted pool's are added here.",
  ),
  queue_sql: setting(
    z.string().trim().min(1).max(10_000).nullable(),
    null,
    "With `queue_kind` `sql`: one SELECT, whose columns are named as `DEMAND_URL`'s fields.",
  ),
  queue_prefix: setting(
    z.string().trim().min(1).max(255).nullable(),
    null,
    "What a queue's keys in Redis begin with, if you changed it: BullMQ's `prefix`, or Celery's `global_keyprefix`.",
  ),
  celery_acks_late: setting(
    z.boolean(),
    false,
    "Says that Celery's workers run with `task_acks_late`. Only then does the broker show the tasks that are running.",
  ),
  celery_visibility_seconds: setting(
    z.number().min(1).max(31_536_000),
    3_600,
    "Celery's `visibility_timeout`. A task that a worker has held for longer counts as waiting again.",
  ),
  curio_network: curioSetting(
    z.enum(["mainnet", "calibration"]),
    "mainnet",
    "The chain that Curio follows. Its height tells which sectors are ready to prove and when deadlines fall.",
  ),
  prometheus_query: setting(
    query,
    null,
    "With `PROMETHEUS_URL`: the PromQL for the jobs that wait. Several series are added up; none means unknown.",
  ),
  prometheus_running_query: setting(
    query,
    null,
    "The PromQL for the jobs that workers hold. Without it, jobs stop counting as demand once they are claimed.",
  ),
  prometheus_completed_query: setting(
    query,
    null,
    "The PromQL for the jobs finished in the last 15 minutes, such as `increase(jobs_done_total[15m])`.",
  ),
  prometheus_workers_query: setting(
    query,
    null,
    "The PromQL for the jobs that each worker holds: one series per worker, whose `worker` label is its vast.ai id or label.",
  ),
};
