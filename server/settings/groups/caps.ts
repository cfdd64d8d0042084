import { z } from "zod";
import { curioSetting, setting } from "../define";

const instances = z.number().int().min(0).max(10_000);
const dollars = z.number().min(0);

export const caps = {
  min_instances: setting(instances, 0, "Machines to keep even with no work. The caps outrank it."),
  max_instances: setting(
    instances,
    20,
    "The most instances of ours that may exist at once, starting and stopped ones included.",
  ),
  max_dollars_per_hour: setting(dollars, 10, "The most that the fleet may cost an hour."),
  max_dollars_per_day: setting(
    dollars.nullable(),
    null,
    "The most to spend in a UTC day. The fleet drains to fit before it is passed.",
  ),
  max_dollars_per_month: setting(
    dollars.nullable(),
    null,
    "The most to spend in a UTC month. The fleet drains to fit before it is passed.",
  ),
  max_dollars_per_job: curioSetting(
    dollars.nullable(),
    null,
    "What a proofshare proof is worth. Machines are rented for proofshare only when it is set, and kept while their proofs cost less.",
  ),
  priority: setting(
    z.number().int().min(-1_000).max(1_000),
    0,
    "When the fleet's caps bind, a pool with a higher priority is served first, and a lower one is drained to make room for it.",
  ),
};
