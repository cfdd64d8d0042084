import { utcDay } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { Usage } from "./types";

export type Purpose = "agent" | "summary" | "diagnosis" | "doctor";

export async function recordUsage(core: Core, purpose: Purpose, usage: Usage): Promise<void> {
  await core.db.$executeRaw`
    INSERT INTO "ModelUsage" AS used (day, purpose, calls, "promptTokens", "completionTokens")
    VALUES (${utcDay(core.clock.now())}, ${purpose}, 1, ${usage.promptTokens}, ${usage.completionTokens})
    ON CONFLICT (day, purpose) DO UPDATE SET
      calls = used.calls + 1,
      "promptTokens" = used."promptTokens" + excluded."promptTokens",
      "completionTokens" = used."completionTokens" + excluded."completionTokens"`;
}

export async function tokensToday(core: Core): Promise<number> {
  const rows = await core.db.modelUsage.findMany({ where: { day: utcDay(core.clock.now()) } });
  return rows.reduce((sum, row) => sum + row.promptTokens + row.completionTokens, 0);
}
