import type { Inngest, InngestFunction } from "inngest";
import { z } from "zod";
import { QUEUES } from "@/server/jobs/queues";
import type { QueueName } from "@/server/jobs/work";
import type { Output } from "./outputs";

/** An event carries only an id. The job reads from the database what, if anything, is to be done. */
export const EVENTS: Record<QueueName, string> = {
  action: "fleetwarden/action.due",
  diagnosis: "fleetwarden/diagnosis.due",
  agent: "fleetwarden/agent.due",
};

const eventData = z.object({ id: z.int32().nonnegative() });

/** Both agent functions share this limit. It is only a backup, since the lease already keeps runs apart. */
const ONE_AGENT_RUN = { scope: "env", key: '"fleetwarden-agent"', limit: 1 } as const;

/** Inngest's retries could repeat a rental, so we schedule retries ourselves, in the database. */
const NO_RETRIES = { retries: 0 } as const;

/**
 * The concurrency of Inngest Cloud's smallest plan. It refuses an app that declares more than its plan
 * allows.
 */
const MAX_DECLARED_LIMIT = 5;

/** Limits concurrency within each lane. A limit too high to declare is left to the Inngest server's own. */
function byLane(limit: number): { key: string; limit: number } | undefined {
  return limit <= MAX_DECLARED_LIMIT ? { key: "event.data.lane", limit } : undefined;
}

export function createFunctions(
  inngest: Inngest,
  runJob: (queue: QueueName, id: number) => Promise<Output>,
): InngestFunction.Any[] {
  const forRows = (queue: "action" | "diagnosis", id: string, name: string): InngestFunction.Any =>
    inngest.createFunction(
      {
        id,
        name,
        triggers: [{ event: EVENTS[queue] }],
        concurrency: byLane(QUEUES[queue].laneWidth),
        ...NO_RETRIES,
      },
      ({ event, step }) => step.run(queue, () => runJob(queue, eventData.parse(event.data).id)),
    );

  return [
    forRows("action", "perform-action", "Carry out an action"),
    forRows("diagnosis", "diagnose", "Diagnose an instance"),
    // Two functions, because a cron and a debounce on one function multiply its runs.
    inngest.createFunction(
      {
        id: "agent-schedule",
        name: "Run the agent on its schedule",
        triggers: [{ cron: "*/5 * * * *" }],
        concurrency: ONE_AGENT_RUN,
        ...NO_RETRIES,
      },
      ({ step }) => step.run("agent", () => runJob("agent", 0)),
    ),
    inngest.createFunction(
      {
        id: "agent-trigger",
        name: "Run the agent for its triggers",
        triggers: [{ event: EVENTS.agent }],
        // This is the shortest debounce that Inngest allows. We have already waited for `debounce_seconds`.
        debounce: { period: "1s", timeout: "5s" },
        concurrency: ONE_AGENT_RUN,
        ...NO_RETRIES,
      },
      ({ step }) => step.run("agent", () => runJob("agent", 0)),
    ),
  ];
}
