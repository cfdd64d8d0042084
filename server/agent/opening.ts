import { truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import { capTokens } from "@/server/llm/tokens";
import type { Message } from "@/server/llm/types";
import type { Run } from "./run-record";
import { lineOf } from "./triggers";

const MAX_REQUESTS_CHARACTERS = 300;

/** Builds a run's first message. The observation comes first, so it is kept if the message is cut short. */
export async function openingOf(core: Core, run: Run, maxTriggerTokens: number): Promise<Message> {
  const lines = [
    `Run ${run.id} at ${run.startedAt.toISOString().slice(0, 19)}Z`,
    `Observation: ${run.observation}`,
    await alreadyAsked(core),
    capTokens(run.triggers.map(lineOf).join("\n"), maxTriggerTokens),
  ];
  return { role: "user", content: lines.filter(Boolean).join("\n") };
}

/**
 * Lists the requests that cancelled runs had already made. Their triggers, such as "rent two", pass to this
 * run, which could otherwise repeat the requests.
 */
async function alreadyAsked({ db }: Core): Promise<string | null> {
  const lastGood = await db.agentRun.findFirst({
    where: { status: { in: ["done", "skipped"] } },
    select: { id: true },
    orderBy: { id: "desc" },
  });
  const cancelled = await db.agentRun.findMany({
    where: { status: "cancelled", action: true, id: { gt: lastGood?.id } },
    select: { id: true },
  });
  if (cancelled.length === 0) return null;

  const actions = await db.action.findMany({
    where: { runId: { in: cancelled.map(({ id }) => id) }, status: { not: "refused" } },
    orderBy: { id: "asc" },
  });
  const list = actions.map(({ kind, vastId, status }) =>
    [kind, vastId, `(${status})`].filter(Boolean).join(" "),
  );
  return `A cancelled run had begun on these triggers. Do not repeat its requests, ${actions.length} in all: ${truncate(list.join(", "), MAX_REQUESTS_CHARACTERS)}`;
}
