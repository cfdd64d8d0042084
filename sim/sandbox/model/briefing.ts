import { z } from "zod";
import { parseJson } from "@/server/core/body";
import type { Chat } from "./turn";

const counts = z.record(z.string(), z.number());

const observationSchema = z.object({
  workers_dead: z.boolean().nullable(),
  stale: z.boolean(),
  pending: z.number().nullable(),
  running: z.number().nullable(),
  instances: counts,
  dollars_per_hour: z.number(),
  scaling: z.string(),
  autonomy: z.string(),
  awaiting_approval: z.number().default(0),
  trouble: z.array(z.string()).default([]),
  planner: z.looseObject({ why: z.string(), rent: z.number().optional() }).nullable(),
});

export type Observed = z.infer<typeof observationSchema>;

/** The current run, as far as it has come. */
export interface Briefing {
  observed: Observed;
  /** The trigger lines of the run's first message, such as "Event: …". */
  triggers: string[];
  /** What the operator wrote. */
  messages: string[];
  /** The results of each earlier turn's calls. */
  results: string[][];
}

export function readBriefing({ messages }: Chat): Briefing | null {
  const start = messages.findLastIndex(
    ({ role, content }) => role === "user" && /^Observation: /m.test(content),
  );
  // Earlier runs that got no reply are merged into the same message, so take the last observation in it.
  const [json, ...lines] =
    messages[start]?.content
      .split(/^Observation: /m)
      .at(-1)
      ?.split("\n") ?? [];
  const observed = observationSchema.safeParse(parseJson(json ?? "")).data;
  if (!observed) return null;

  const results: string[][] = [];
  for (const { role, content } of messages.slice(start + 1)) {
    if (role === "assistant") results.push([]);
    if (role === "tool") results.at(-1)?.push(content);
  }
  const triggers = lines.filter((line) => line.startsWith("- ")).map((line) => line.slice(2));
  const said = triggers.flatMap((line) => /^Operator's message: (.*)/.exec(line)?.[1] ?? []);
  return { observed, triggers, messages: said, results };
}
