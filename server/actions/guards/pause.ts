import { type Case, causeOf, isAutomaticStep, isForcedByCap, type Objection, refuse } from "../case";

/** A pause stops the planner and the agent, except for enforcing caps and cordoning harmful workers. */
export function pause(subject: Case): Objection | null {
  const { settings, capsHold } = subject.situation;
  if (!settings.paused || !isAutomaticStep(subject)) return null;
  const cause = causeOf(subject);
  const protective = subject.request.kind === "drain" && (cause === "unhealthy" || cause === "storage");
  if (protective || (capsHold && isForcedByCap(subject))) return null;
  return refuse(409, "paused", { kind: "paused" });
}
