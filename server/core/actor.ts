import { z } from "zod";

/** Who asks. A named token acts as `operator:` and its name. */
export const actorSchema = z.union([
  z.enum(["planner", "agent", "operator"]),
  z.templateLiteral(["operator:", z.string()]),
]);

export type Actor = z.infer<typeof actorSchema>;

export function isOperator(actor: string): boolean {
  return actor === "operator" || actor.startsWith("operator:");
}
