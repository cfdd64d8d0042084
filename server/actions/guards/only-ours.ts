import { nameOf } from "@/server/instances/lookup";
import { type Case, type Objection, refuse } from "../case";

/** Refuses to touch an instance that this installation neither rented nor adopted. */
export function onlyOurs({ target }: Case): Objection | null {
  if (!target || target.instance.managed) return null;
  return refuse(
    403,
    "not_managed",
    `Fleetwarden does not manage ${nameOf(target.instance)}. The operator can adopt it.`,
  );
}
