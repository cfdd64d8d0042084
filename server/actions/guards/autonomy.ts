import { explain } from "@/server/constraints/explain";
import { inFull } from "@/server/constraints/explanation";
import { ask, type Case, drainEndedBy, isAutomaticStep, isForcedByCap, type Objection } from "../case";

/** These neither spend nor destroy. A higher minimum leads to rentals, but each of those needs its own approval. */
const HARMLESS = ["drain", "undrain", "set_capacity"];

export function autonomy(subject: Case): Objection | null {
  const level = subject.situation.settings.autonomy;
  if (level === "auto" || !isAutomaticStep(subject)) return null;
  if (level === "observe") {
    const constraint = { kind: level };
    return { to: "observe", code: "observe", message: inFull(explain(constraint)), constraint };
  }
  if (HARMLESS.includes(subject.request.kind) || isForcedByCap(subject)) return null;
  const message = "Autonomy is approve, so spending and destroying need approval.";
  // A drain that began under `auto` was never approved, so the release that ends it needs approval.
  if (drainEndedBy(subject)?.parentId === null) return { to: "ask", code: "autonomy", message };
  return ask(subject, "autonomy", message);
}
