import { z } from "zod";
import { channelHealth } from "@/server/alerts/health";
import { heartbeatFact } from "@/server/alerts/heartbeat";
import { openAlerts, pastAlerts } from "@/server/alerts/list";
import type { Core } from "@/server/db/core";
import { type Alert, Severity } from "@/server/db/types";
import { iso, timeSchema } from "./wire";

const PAST_ALERTS = 200;

const alertSchema = z.object({
  id: z.number(),
  kind: z.string(),
  pool: z.string().nullable().describe("Null when it concerns the whole fleet"),
  severity: z.enum(Severity),
  title: z.string(),
  detail: z.string(),
  path: z.string().nullable().describe("The console page that it links to"),
  raised_at: timeSchema,
  cleared_at: timeSchema.nullable(),
  acknowledged_at: timeSchema.nullable(),
  acknowledged_by: z.string().nullable(),
});

export const alertsSchema = z.object({
  open: z.array(alertSchema).describe("The gravest first"),
  past: z.array(alertSchema).describe(`The last ${PAST_ALERTS} to clear`),
});

export type AlertView = z.infer<typeof alertSchema>;

export interface ChannelView {
  label: string;
  variable: string;
  configured: boolean;
  last_at: string | null;
  error: string | null;
  waiting: number;
}

export async function alertsReport(core: Core): Promise<z.infer<typeof alertsSchema>> {
  return {
    open: (await openAlerts(core)).map(alertView),
    past: (await pastAlerts(core, PAST_ALERTS)).map(alertView),
  };
}

/** Each channel, and the heartbeat, with how its latest message went. Addresses are secrets and stay out. */
export async function channelsReport(
  core: Core,
): Promise<{ channels: ChannelView[]; heartbeat: ChannelView }> {
  const channels = (await channelHealth(core)).map(({ label, variable, configured, last, waiting }) => ({
    label,
    variable,
    configured,
    last_at: iso(last?.at),
    error: last?.error ?? null,
    waiting,
  }));
  const configured = core.config.alerts.heartbeatUrl !== null;
  const beat = configured ? await heartbeatFact.read(core) : null;
  const heartbeat = { label: "Heartbeat", variable: "FLEETWARDEN_HEARTBEAT_URL", configured, waiting: 0 };
  return { channels, heartbeat: { ...heartbeat, last_at: iso(beat?.atMs), error: beat?.error ?? null } };
}

function alertView(alert: Alert): AlertView {
  return {
    id: alert.id,
    kind: alert.kind,
    pool: alert.pool,
    severity: alert.severity,
    title: alert.title,
    detail: alert.detail,
    path: alert.path,
    raised_at: alert.raisedAt.toISOString(),
    cleared_at: iso(alert.clearedAt),
    acknowledged_at: iso(alert.acknowledgedAt),
    acknowledged_by: alert.acknowledgedBy,
  };
}
