import { z } from "zod";

/** Who makes a request. A named token acts as `operator:NAME`, and over MCP as `agent:NAME`. */
export const actorSchema = z.union([
  z.enum(["planner", "agent", "operator"]),
  z.templateLiteral([z.enum(["operator", "agent"]), ":", z.string()]),
]);

export type Actor = z.infer<typeof actorSchema>;

export function isOperator(actor: string): boolean {
  return actor === "operator" || actor.startsWith("operator:");
}

/** Whether a model asks: the built-in agent, or an operator's assistant. The same rules bind both. */
export function isAgent(actor: string): boolean {
  return actor === "agent" || actor.startsWith("agent:");
}
