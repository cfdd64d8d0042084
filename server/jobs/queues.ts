import { agentDueAt } from "@/server/agent/due";
import { runAgent } from "@/server/agent/run";
import { dueDiagnoses, runDiagnosis } from "@/server/diagnosis/diagnose";
import { dueActions, performAction } from "./perform";
import type { Queue, QueueName } from "./work";

export const QUEUES: Record<QueueName, Queue> = {
  action: {
    name: "action",
    // A lane per kind: rentals queue for vast.ai's rate limit, and a destroy must not wait behind them.
    laneWidth: 4,
    waiting: async (ctx) => (await dueActions(ctx)).map(({ id, dueAt, kind }) => ({ id, dueAt, lane: kind })),
    run: performAction,
  },
  diagnosis: {
    name: "diagnosis",
    laneWidth: 50,
    waiting: async (ctx) => (await dueDiagnoses(ctx)).map((work) => ({ ...work, lane: "diagnosis" })),
    run: runDiagnosis,
  },
  agent: {
    name: "agent",
    laneWidth: 1,
    async waiting(ctx) {
      const dueAt = await agentDueAt(ctx);
      return dueAt ? [{ id: 0, dueAt, lane: "agent" }] : [];
    },
    run: (ctx, _id, driver) => runAgent(ctx, driver),
  },
};
