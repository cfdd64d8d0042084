import type { AlertInput } from "@/server/alerts/raise";
import { minutesSince } from "@/server/core/clock";
import { duration } from "@/server/core/format";
import type { Instance } from "@/server/db/types";
import { unattendedAt } from "@/server/instances/unattended";
import { VARIABLES_FIX, variableWarnings } from "@/server/instances/variables";
import { isUp } from "@/server/providers/status";
import { alert, listIds, type Standing } from "./standing";

/** The share of `max_unattended_minutes` that may pass in silence before the operator is told. */
const SILENT_SHARE = 1 / 3;

/** After Fleetwarden restarts, every machine looks overdue until we have reconnected. */
const RECONNECT_MINUTES = 1;

/** Machines that will soon destroy themselves, since they do not hear from us. */
export function outOfContact({ tick: { now }, instances, minutesHeld }: Standing): AlertInput[] {
  const minutesLeft = (instance: Instance): number => -minutesSince(unattendedAt(instance) ?? now, now);
  const silent = instances.filter((instance) => {
    const limit = instance.unattendedMinutes;
    if (!limit || !isUp(instance) || ["stopped", "destroying"].includes(instance.state)) return false;
    // The self-destruct timer starts with the container, so time spent loading does not count as silence.
    const upMinutes = minutesSince(instance.vastStatusSince ?? now, now);
    const isSilent = Math.min(limit - minutesLeft(instance), upMinutes) >= limit * SILENT_SHARE;
    return minutesHeld(`out_of_contact:${instance.id}`, isSilent) >= Math.min(RECONNECT_MINUTES, limit / 20);
  });
  if (silent.length === 0) return [];
  const limit = duration(Math.min(...silent.map(({ unattendedMinutes }) => unattendedMinutes ?? 0)));
  const detail = `Instances ${listIds(silent)} do not hear from Fleetwarden, by SSH or the worker listener. After ${limit} of silence (max_unattended_minutes) each drains and destroys itself.`;
  return [
    alert("out_of_contact", "warning", "Machines that cannot be reached will destroy themselves", detail),
  ];
}

export function doubtfulVariables({ tick: { ctx, settings } }: Standing): AlertInput[] {
  const warnings = variableWarnings(ctx.config, settings);
  if (warnings.length === 0) return [];
  const detail = [...warnings.slice(0, 5), VARIABLES_FIX].join(" ").replaceAll("`", "");
  return [alert("doubtful_variables", "warning", "vast.ai is likely to refuse a worker's variable", detail)];
}
