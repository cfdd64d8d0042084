import type { AnyProcedure } from "@trpc/server";
import { z } from "zod";
import { appRouter } from "./root";
import type { Meta, RestMeta } from "./trpc";
import type { Access } from "./types";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

export interface ProcedureInfo {
  /** Such as `system.health`. */
  name: string;
  type: "query" | "mutation" | "subscription";
  access: Access | undefined;
  rest: RestMeta | undefined;
  input: z.ZodType | undefined;
  output: z.ZodType | undefined;
}

/** Every procedure, for the REST adapter, the references and the test that walks them. */
export const PROCEDURES: ProcedureInfo[] = Object.entries(
  appRouter._def.procedures as unknown as Record<string, AnyProcedure>,
).map(([name, { _def }]) => {
  const { access, rest } = (_def.meta ?? {}) as Meta;
  const { inputs, output } = _def as { inputs: unknown[]; output?: unknown };
  return { name, type: _def.type, access, rest, input: zodOnly(inputs[0]), output: zodOnly(output) };
});

function zodOnly(parser: unknown): z.ZodType | undefined {
  return parser instanceof z.ZodType ? parser : undefined;
}

export function jsonSchemaOf(schema: z.ZodType | undefined, io: "input" | "output"): JsonSchema {
  if (!schema) return {};
  const { $schema: _dialect, ...json } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return json;
}
