import { latest, minutesSince } from "@/server/core/clock";
import type { Instance } from "@/server/db/types";
import type { Settings } from "@/server/settings/schema";

/** How many ticks a tunnel may be down: one minute by default, or five for a new container, whose sshd starts late. */
const PATIENCE_TICKS = { inService: 3, starting: 15 };

/** Time for an outage to pass. After it, another machine is more likely to help than more waiting. */
const GIVE_UP_MINUTES = 20;

type Tunnelled = Pick<Instance, "tunnelDownSince" | "bootedAt" | "readyAt">;

/** Null while its tunnels are up. A restart of the machine starts the count again. */
export function tunnelDownMinutes({ tunnelDownSince, bootedAt }: Tunnelled, now: Date): number | null {
  return tunnelDownSince && Math.max(0, minutesSince(latest(tunnelDownSince, bootedAt), now));
}

/** Down for longer than it takes to connect again. */
export function isTunnelBroken(
  instance: Tunnelled,
  { tick_seconds }: Pick<Settings, "tick_seconds">,
  now: Date,
): boolean {
  const ticks = instance.readyAt ? PATIENCE_TICKS.inService : PATIENCE_TICKS.starting;
  return (tunnelDownMinutes(instance, now) ?? -1) >= (ticks * Math.min(tick_seconds, 20)) / 60;
}

export function isTunnelGivenUp(
  instance: Tunnelled,
  { max_startup_minutes }: Pick<Settings, "max_startup_minutes">,
  now: Date,
): boolean {
  return (tunnelDownMinutes(instance, now) ?? -1) >= Math.min(GIVE_UP_MINUTES, max_startup_minutes);
}
