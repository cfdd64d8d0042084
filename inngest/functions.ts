import type { Inngest, InngestFunction } from "inngest";
import { z } from "zod";
import { QUEUES } from "@/server/jobs/queues";
import type { QueueName } from "@/server/jobs/work";

/** An event only says where to look: the job reads what to do, and whether to, from the database. */
export const EVENTS: Record<QueueName, string> = {
  action: "fleetwarden/action.due",
  diagnosis: "fleetwarden/diagnosis.due",
  agent: "fleetwarden/agent.due",
};

const eventData = z.object({ id: z.int32().nonnegative() });

/** One limit over both agent functions. It is a second line: the lease is what keeps runs apart. */
const ONE_AGENT_RUN = { scope: "env", key: '"fleetwarden-agent"', limit: 1 } as const;

/** Inngest would repeat a side effect blindly. Back-off and due times are in the database. */
const NO_RETRIES = { retries: 0 } as const;

/** Inngest Cloud refuses the whole app if one function declares more than its plan allows, and this is the least. */
const MAX_DECLARED_LIMIT = 5;

/** A wider lane is left to the server's own limit. */
function byLane(limit: number): { key: string; limit: number } | undefined {
  return limit <= MAX_DECLARED_LIMIT ? { key: "event.data.lane", limit } : undefined;
}

export function createFunctions(
  inngest: Inngest,
  runJob: (queue: QueueName, id: number) => Promise<void>,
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
        // The shortest that Inngest allows; `debounce_seconds` has already passed when the event is sent.
        debounce: { period: "1s", timeout: "5s" },
        concurrency: ONE_AGENT_RUN,
        ...NO_RETRIES,
      },
      ({ step }) => step.run("agent", () => runJob("agent", 0)),
    ),
  ];
}
