import { z } from "zod";
import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { defineFact } from "@/server/db/facts";
import { type AlertContext, CHANNELS, configuredChannels, send } from "./send";

export interface ChannelHealth {
  name: string;
  label: string;
  variable: string;
  configured: boolean;
  /** The latest message, a test included; null if there has been none. */
  last: { at: Date; error: string | null } | null;
  /** Messages still to be delivered. */
  waiting: number;
}

const testFact = defineFact(
  "alerts.tests",
  z.record(z.string(), z.object({ atMs: z.number(), error: z.string().nullable() })),
  {},
);

export async function channelHealth(core: Core): Promise<ChannelHealth[]> {
  const tests = await testFact.read(core);
  const configured = configuredChannels(core);
  const health: ChannelHealth[] = [];
  for (const [name, { label, variable }] of Object.entries(CHANNELS)) {
    const channel = { name, label, variable, configured: configured.includes(name), last: null, waiting: 0 };
    health.push(channel.configured ? { ...channel, ...(await traffic(core, name, tests[name])) } : channel);
  }
  return health;
}

/** Sends a test message to every configured channel now, and remembers how each one answered. */
export async function sendTestAlert(ctx: AlertContext): Promise<{ channel: string; error: string | null }[]> {
  const channels = configuredChannels(ctx);
  if (channels.length === 0) {
    const variables = Object.values(CHANNELS).map((channel) => channel.variable);
    throw new Problem(409, "no_alert_channel", `No channel is set. Set one of ${variables.join(", ")}.`);
  }
  const now = ctx.clock.now();
  const message = {
    id: `${ctx.installation.tag}-${now.getTime()}-test`,
    event: "test" as const,
    path: "/alerts",
    alert: {
      id: null,
      key: "test",
      kind: "test",
      severity: "info" as const,
      title: "Alerts reach this channel",
      detail: "An operator asked for this message. Nothing is wrong.",
      raisedAt: now,
      clearedAt: null,
    },
  };
  const results = await Promise.all(
    channels.map(async (channel) => ({
      channel,
      error: (await send(ctx, channel, message))?.message ?? null,
    })),
  );
  await testFact.write(
    ctx,
    Object.fromEntries(results.map(({ channel, error }) => [channel, { atMs: now.getTime(), error }])),
  );
  ctx.signals.changed();
  return results;
}

async function traffic(
  core: Core,
  channel: string,
  test: { atMs: number; error: string | null } | undefined,
): Promise<Pick<ChannelHealth, "last" | "waiting">> {
  const waiting = await core.db.alertDelivery.count({ where: { channel, dueAt: { not: null } } });
  const latest = await core.db.alertDelivery.findFirst({
    where: { channel, OR: [{ deliveredAt: { not: null } }, { error: { not: null } }] },
    orderBy: { id: "desc" },
  });
  const delivered = latest && { at: latest.deliveredAt ?? latest.createdAt, error: latest.error };
  const tested = test ? { at: new Date(test.atMs), error: test.error } : null;
  return { waiting, last: tested && (!delivered || tested.at >= delivered.at) ? tested : delivered };
}
