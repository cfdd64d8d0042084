/** Who asks. A named token acts as `operator:` and its name. */
export type Actor = "planner" | "agent" | "operator" | `operator:${string}`;

export function isOperator(actor: string): boolean {
  return actor === "operator" || actor.startsWith("operator:");
}
