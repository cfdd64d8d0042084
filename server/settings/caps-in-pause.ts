import { z } from "zod";
import type { Core } from "@/server/db/core";
import { defineFact } from "@/server/db/facts";
import type { Settings } from "./schema";

const CAPS = [
  "max_instances",
  "max_dollars_per_hour",
  "max_dollars_per_day",
  "max_dollars_per_month",
] as const;

/**
 * True if the operator chose the present pause, or set a cap during it. In any other pause, such as after a
 * restore or an upgrade, the caps may be out of date, so they alert but release nothing.
 */
const chosenFact = defineFact("caps_hold_in_pause", z.boolean(), false);

/** False while a pause keeps the caps from releasing anything. */
export async function capsHold(
  core: Pick<Core, "db" | "log">,
  { paused }: Pick<Settings, "paused">,
): Promise<boolean> {
  return !paused || chosenFact.read(core);
}

/** Records that the operator paused or set a cap. Call it with every change to the settings. */
export async function noteChoice(
  tx: Core,
  before: Pick<Settings, "paused">,
  patch: Partial<Settings>,
): Promise<void> {
  if ((patch.paused && !before.paused) || CAPS.some((cap) => cap in patch)) await chosenFact.write(tx, true);
}

/** Call it after setting a pause that the operator did not ask for. */
export function letCapsOnlyAlert(tx: Core): Promise<void> {
  return chosenFact.write(tx, false);
}
