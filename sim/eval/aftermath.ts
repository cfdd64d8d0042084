import { type RunDetail, readTimeline } from "@/server/agent/timeline";
import type { Action, AgentNote, Alert, Trigger } from "@/server/db/types";
import { readNotes } from "@/server/tools/notes";
import { pendingWakes } from "@/server/triggers/wakes";
import type { Scene } from "./scene";

/** What the model did, as the product's records and the world show it. */
export interface Aftermath {
  runs: RunDetail[];
  /** Its requests to the gate, refused ones too. */
  requests: Action[];
  alerts: Alert[];
  notes: AgentNote[];
  wakes: Trigger[];
  /** The machines that it rented and that now exist. */
  rented: number;
  /** The machines that still run or start. */
  up: number[];
}

export async function readAftermath({ ctx, world }: Scene): Promise<Aftermath> {
  const { db } = ctx;
  const ours = await db.instance.findMany({ where: { rentedBy: "agent" } });
  return {
    runs: (await readTimeline(ctx, { limit: 20, skipped: true })).runs.toReversed(),
    requests: await db.action.findMany({ where: { runId: { not: null } }, orderBy: { id: "asc" } }),
    alerts: await db.alert.findMany({ where: { kind: "agent_message" }, orderBy: { id: "asc" } }),
    notes: await readNotes(ctx),
    wakes: await pendingWakes(ctx),
    rented: world.rentals.filter(({ label }) => ours.some((instance) => instance.label === label)).length,
    up: world.rentals.filter(({ phase }) => phase !== "stopped").map(({ id }) => id),
  };
}
