import { raiseAlert } from "@/server/alerts/raise";
import type { Core } from "@/server/db/core";
import { setAside, type UnreadableFact } from "@/server/db/facts";
import { withFleetLock } from "@/server/db/fleet-lock";
import { updateSettings } from "@/server/settings/update";

/** Pauses the fleet and sets aside a damaged safety value, so that the ticks can go on without it. */
export function pauseForDamage(core: Core, { key, fault }: UnreadableFact): Promise<void> {
  return withFleetLock(core, async (tx) => {
    await updateSettings(tx, { paused: true }, "planner");
    await setAside(tx, key);
    await raiseAlert(tx, {
      key: `damaged_state:${key}`,
      kind: "damaged_state",
      severity: "critical",
      title: "Paused, because a stored value is damaged",
      detail: `The value "${key}" cannot be read (${fault}), and starts afresh. Check the fleet, then resume.`,
    });
  });
}
