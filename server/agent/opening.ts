import { truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import { capTokens } from "@/server/llm/tokens";
import type { Message } from "@/server/llm/types";
import { describeTries } from "./earlier-tries";
import type { Run } from "./run-record";
import { isMessage, lineOf } from "./triggers";

const MAX_LATER_CHARACTERS = 300;

/** Builds a run's first message. The observation comes first, so it is kept if the message is cut short. */
export async function openingOf(core: Core, run: Run, maxTriggerTokens: number): Promise<Message> {
  const lines = [
    `Run ${run.id} at ${run.startedAt.toISOString().slice(0, 19)}Z`,
    `Observation: ${run.observation}`,
    describeTries(run.earlier),
    await overtakenBy(core, run),
    capTokens(run.triggers.map(lineOf).join("\n"), maxTriggerTokens),
  ];
  return { role: "user", content: lines.filter(Boolean).join("\n") };
}

/** "Rent five" may be tried again after "never mind" has been answered, and must not count as the last word. */
async function overtakenBy({ db }: Core, run: Run): Promise<string | null> {
  const oldest = run.triggers.find(isMessage)?.id;
  if (!oldest) return null;
  const later = await db.trigger.findMany({
    where: { kind: "message", id: { gt: oldest }, runId: { not: null } },
    orderBy: { id: "desc" },
    take: 3,
  });
  if (later.length === 0) return null;
  const quoted = later.map(({ detail }) =>
    JSON.stringify(truncate(detail, MAX_LATER_CHARACTERS / later.length)),
  );
  return `This message is late. Newer ones, which you have answered, outrank it: ${quoted.join(", ")}`;
}
