import { z } from "zod";

/** Who makes a request. A named token acts as `operator:NAME`. */
export const actorSchema = z.union([
  z.enum(["planner", "agent", "operator"]),
  z.templateLiteral(["operator:", z.string()]),
]);

export type Actor = z.infer<typeof actorSchema>;

export function isOperator(actor: string): boolean {
  return actor === "operator" || actor.startsWith("operator:");
}
