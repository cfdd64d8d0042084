import { MINUTE_MS } from "@/server/core/clock";
import { counted, dollars, duration } from "@/server/core/format";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { truncate } from "@/server/core/text";
import type { ActionView } from "@/server/reports/actions";
import type { FleetReport, InstanceView } from "@/server/reports/fleet";
import { type Columns, formatTable } from "./output";

/** A host chooses some of these texts, and one long value would widen every row. */
const MAX_NAME_CHARACTERS = 30;
const MAX_NOTE_CHARACTERS = 100;

function clipped(text: string | null, maxCharacters: number): string | null {
  return text ? truncate(text, maxCharacters) : null;
}

function noteOn({
  managed,
  overdue,
  outdated,
  state,
  diagnosis,
  status_message,
}: InstanceView): string | null {
  if (!managed) return "not managed";
  if (diagnosis && diagnosis.finding !== "healthy") return `${diagnosis.finding}: ${diagnosis.summary}`;
  if (overdue) return "overdue";
  if (outdated) return "outdated";
  return state === "loading" ? status_message : null;
}

const INSTANCES: Columns<InstanceView> = {
  ID: ({ vast_id }) => vast_id,
  STATE: ({ state }) => state,
  POOL: ({ pool }) => pool,
  GPU: ({ gpu_name }) => clipped(gpu_name, MAX_NAME_CHARACTERS),
  "$/H": ({ dollars_per_hour }) => dollars_per_hour.toFixed(3),
  AGE: ({ rented_at }) => duration(Math.max(0, Date.now() - Date.parse(rented_at)) / MINUTE_MS),
  JOBS: ({ jobs_held }) => jobs_held,
  DONE: ({ jobs_completed }) => jobs_completed,
  LOCATION: ({ location }) => clipped(location, MAX_NAME_CHARACTERS),
  NOTE: (instance) => clipped(noteOn(instance), MAX_NOTE_CHARACTERS),
};

const APPROVALS: Columns<ActionView> = {
  ID: ({ id }) => id,
  REQUEST: ({ summary }) => summary,
  "$/H": ({ dollars_per_hour }) => dollars_per_hour?.toFixed(3) ?? null,
  BY: ({ actor }) => actor,
  REASON: ({ reason }) => reason,
};

export function formatFleet({ instances, dollars_per_hour }: FleetReport, approvals: ActionView[]): string {
  const ours = instances.filter(({ managed }) => managed).length;
  const { POOL: _, ...withoutPool } = INSTANCES;
  const hasPools = instances.some(({ pool }) => pool && pool !== DEFAULT_POOL);
  return [
    instances.length > 0 && formatTable(instances, hasPools ? INSTANCES : withoutPool),
    `${counted(ours, "machine")} of ours, at ${dollars(dollars_per_hour)} an hour.`,
    approvals.length > 0 &&
      `Waiting for \`fleetwarden approve ID\` or \`reject ID\`:\n${formatTable(approvals, APPROVALS)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
