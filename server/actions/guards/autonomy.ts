import { ask, type Case, isAutomatic, isForcedByCap, type Objection } from "../case";

/** These neither spend nor destroy. A higher minimum leads to rentals, which ask for themselves. */
const HARMLESS = ["drain", "undrain", "set_capacity"];

export function autonomy(subject: Case): Objection | null {
  const level = subject.situation.settings.autonomy;
  if (level === "auto" || !isAutomatic(subject)) return null;
  if (level === "observe")
    return { to: "observe", code: "observe", message: "Autonomy is observe, so this was only recorded." };
  if (HARMLESS.includes(subject.request.kind) || isForcedByCap(subject)) return null;
  return ask(subject, "autonomy", "Autonomy is approve, so spending and destroying need approval.");
}
