import type { z } from "zod";
import type { WorkloadName } from "@/server/workloads/types";

export interface SettingDefinition<T> {
  schema: z.ZodType<T>;
  default: T;
  /** For the console and the manual. */
  help: string;
  /** The only workload that the setting applies to. The console hides it for the others. */
  onlyFor?: WorkloadName;
}

export function curioSetting<T>(
  schema: z.ZodType<T>,
  initial: NoInfer<T>,
  help: string,
): SettingDefinition<T> {
  return { ...setting(schema, initial, help), onlyFor: "curio" };
}

export function setting<T>(schema: z.ZodType<T>, initial: NoInfer<T>, help: string): SettingDefinition<T> {
  return { schema, default: initial, help };
}
