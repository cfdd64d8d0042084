import { type Case, causeOf, isAutomatic, type Objection, refuse } from "../case";

export function pause(subject: Case): Objection | null {
  const protective = subject.request.kind === "drain" && causeOf(subject) === "unhealthy";
  if (!subject.situation.settings.paused || !isAutomatic(subject) || protective) return null;
  return refuse(409, "paused", "Fleetwarden is paused. The operator can resume it.");
}
