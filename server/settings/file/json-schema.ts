import { z } from "zod";
import { isPoolKey } from "../pool-keys";
import { SETTINGS } from "../schema";

const VARIABLE = { type: "string", pattern: "\\$\\{\\w+\\}" };

/** The JSON Schema of a settings file, for editors. Any value may be a variable that `apply` fills in. */
export function settingsJsonSchema(): object {
  const properties = Object.entries(SETTINGS).map(([key, { schema, help }]) => {
    const { $schema: _, ...shape } = z.toJSONSchema(schema, { io: "input" });
    if (key === "worker_env" || key === "worker_vars") {
      const type = ["string", "number", "boolean", ...(key === "worker_env" ? ["null"] : [])];
      return [key, { description: help, ...shape, additionalProperties: { type } }];
    }
    return [key, { description: help, anyOf: [shape, VARIABLE] }];
  });
  const poolKeys = Object.keys(SETTINGS).filter(isPoolKey);
  const pool = {
    type: "object",
    properties: Object.fromEntries(poolKeys.map((key) => [key, { $ref: `#/properties/${key}` }])),
    additionalProperties: false,
  };
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Fleetwarden's settings",
    type: "object",
    properties: {
      $schema: { type: "string" },
      ...Object.fromEntries(properties),
      pools: { description: "Further pools, by name.", type: "object", additionalProperties: pool },
    },
    additionalProperties: false,
  };
}
