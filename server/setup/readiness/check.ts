import { z } from "zod";
import type { Context } from "@/server/context";
import type { Settings } from "@/server/settings/schema";

export interface Subject {
  ctx: Context;
  settings: Settings;
  /** Null when a command runs the checks and no server is up. */
  workerListener: { address: string; error: string | null } | null;
}

/** Every result but a pass says how to fix it. Text between backticks is shown as code. */
export const resultSchema = z.discriminatedUnion("status", [
  z.object({ status: z.literal("pass"), message: z.string(), fix: z.undefined().optional() }),
  z.object({ status: z.enum(["warn", "fail", "skip"]), message: z.string(), fix: z.string() }),
]);

export type Result = z.infer<typeof resultSchema>;

export interface Check {
  title: string;
  /** A check may call outside services, but never rents or changes anything there. */
  run(subject: Subject): Promise<Result>;
}
