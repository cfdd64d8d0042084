import { after, MINUTE_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { TriggerKind } from "@/server/db/types";

export const MAX_MESSAGE_CHARACTERS = 8_000;
const MAX_DETAIL_CHARACTERS = 1_500;

/** An event that keeps recurring, perhaps caused by the agent's own actions, is delayed. */
const ECHO = { times: 3, withinMs: 15 * MINUTE_MS, delayMs: 5 * MINUTE_MS };

export interface TriggerInput {
  kind: TriggerKind;
  detail: string;
  /** Merges with a waiting trigger of the same key, whose detail it replaces. */
  key?: string;
  dueAt?: Date;
  author?: string;
}

/** Records a reason to run the agent, and returns the row's id. */
export async function raiseTrigger(core: Core, input: TriggerInput): Promise<number> {
  const now = core.clock.now();
  const key = input.key ?? null;
  const limit = input.kind === "message" ? MAX_MESSAGE_CHARACTERS : MAX_DETAIL_CHARACTERS;
  const detail = core.secrets.clean(input.detail, limit);
  const dueAt = input.dueAt ?? ((await isEcho(core, input)) ? after(now, ECHO.delayMs) : now);

  const [{ id }] = await core.db.$queryRaw<[{ id: number }]>`
    INSERT INTO "Trigger" (kind, detail, key, "openKey", "dueAt", "raisedAt", author)
    VALUES (${input.kind}::"TriggerKind", ${detail}, ${key}, ${key}, ${dueAt}, ${now}, ${input.author ?? null})
    ON CONFLICT ("openKey") DO UPDATE SET detail = excluded.detail, "raisedAt" = excluded."raisedAt"
    RETURNING id`;
  core.signals.nudge("agent");
  core.signals.changed();
  return id;
}

async function isEcho(core: Core, { kind, key }: TriggerInput): Promise<boolean> {
  if (kind !== "event" || key === undefined) return false;
  const since = after(core.clock.now(), -ECHO.withinMs);
  return (await core.db.trigger.count({ where: { key, raisedAt: { gt: since } } })) >= ECHO.times;
}
