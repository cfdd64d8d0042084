import { ask, type Case, causeOf, isAutomatic, type Objection } from "../case";

/** These neither spend nor destroy. A higher minimum leads to rentals, which ask for themselves. */
const HARMLESS = ["drain", "undrain", "set_capacity"];

export function autonomy(subject: Case): Objection | null {
  const level = subject.situation.settings.autonomy;
  if (level === "auto" || !isAutomatic(subject)) return null;
  if (level === "observe")
    return { to: "observe", code: "observe", message: "Autonomy is observe, so this was only recorded." };
  // A cap is the operator's own decision, and it must hold while they sleep.
  if (HARMLESS.includes(subject.request.kind) || causeOf(subject) === "cap") return null;
  return ask(subject, "autonomy", "Autonomy is approve, so spending and destroying need approval.");
}
