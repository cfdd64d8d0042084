import type { Stage } from "./fault";
import { reprice } from "./world-faults";

/** What may change between a decision and its call. */
export const INTERRUPTIONS = {
  "work arrives between two calls": async ({ harness }) => harness.world.addJobs(20),
  "a pause between two calls": ({ operator }) => operator.meddle(["pause"]),
  "a ban between two calls": ({ operator }) => operator.meddle(["ban a host"]),
  "a stop of everything between two calls": ({ operator }) => operator.meddle(["stop everything"]),
  "new caps between two calls": ({ operator }) => operator.meddle(["change the caps"]),
  "a new price between two calls": async (stage) => {
    const host = await stage.operator.nextHost();
    // A price that only ever rose would in time leave nothing to rent.
    reprice(stage, host, host.dollarsPerHour > 0.6 ? 0.7 : 1.5);
  },
} satisfies Record<string, (stage: Stage) => Promise<void>>;

export type InterruptionName = keyof typeof INTERRUPTIONS;

export const INTERRUPTION_NAMES = Object.keys(INTERRUPTIONS) as InterruptionName[];
