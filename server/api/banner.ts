import { type AgentHealth, agentHealth } from "@/server/agent/health";
import type { Context } from "@/server/context";
import type { Config } from "@/server/core/config";
import { stillWaiting } from "@/server/reports/actions";
import { demandReport } from "@/server/reports/demand";
import { listingError, NEEDS_OPERATOR } from "@/server/reports/overview";
import { readSettings } from "@/server/settings/read";
import type { Settings } from "@/server/settings/schema";
import type { Result } from "@/server/setup/readiness/check";
import { termCheckFact } from "@/server/setup/readiness/checks/rehearsal";

/** What every page shows around its own content. */
export interface Banner {
  mode: Config["mode"];
  /** Null unless this is a rehearsal. */
  term_check: Result | null;
  paused: boolean;
  autonomy: Settings["autonomy"];
  agent: AgentHealth;
  approvals_waiting: number;
  alerts_open: number;
  stale: { source: "demand" | "listing"; error: string }[];
}

export async function readBanner(ctx: Context): Promise<Banner> {
  const settings = await readSettings(ctx);
  const errors = [
    ["demand", (await demandReport(ctx)).error],
    ["listing", await listingError(ctx, settings)],
  ] as const;
  return {
    mode: ctx.config.mode,
    term_check: ctx.config.rehearsal ? await termCheckFact.read(ctx) : null,
    paused: settings.paused,
    autonomy: settings.autonomy,
    agent: await agentHealth(ctx, settings),
    approvals_waiting: await ctx.db.action.count({ where: stillWaiting(ctx.clock.now()) }),
    alerts_open: await ctx.db.alert.count({ where: NEEDS_OPERATOR }),
    stale: errors.flatMap(([source, error]) => (error === null ? [] : [{ source, error }])),
  };
}
