import type { z } from "zod";

export interface SettingDefinition<T> {
  schema: z.ZodType<T>;
  default: T;
  /** For the console and the manual. */
  help: string;
}

export function setting<T>(schema: z.ZodType<T>, initial: NoInfer<T>, help: string): SettingDefinition<T> {
  return { schema, default: initial, help };
}
