import { agentDueAt } from "@/server/agent/due";
import { pressButton } from "@/server/agent/inbox";
import { runAgent } from "@/server/agent/run";
import { msSince, SECOND_MS } from "@/server/core/clock";
import type { Secrets } from "@/server/core/secrets";
import type { Db } from "@/server/db/types";
import type { LlmClient } from "@/server/llm/client";
import { actionView } from "@/server/reports/actions";
import type { Settings } from "@/server/settings/schema";
import { type Aftermath, readAftermath } from "./aftermath";
import type { Incident } from "./incidents";
import { type Meter, metered, newMeter } from "./meter";
import { Scene } from "./scene";

export interface Setup {
  db: Db;
  /** A client on the real clock. */
  model: LlmClient;
  settings: Partial<Settings>;
  secrets: Secrets;
}

export interface Result {
  name: string;
  passed: boolean;
  reason: string;
  /** The requests that the gate refused. */
  refused: { request: string; code: string | null; times: number }[];
  tokens: number;
  /** How long the model took. */
  seconds: number;
}

export interface Played {
  result: Result;
  /** False if no request of the incident's got a usable reply. */
  answered: boolean;
  transcript: object;
}

/** Stages an incident, gives the model one run at it, carries out what the gate admitted, and scores it. */
export async function play(incident: Incident, { db, model, settings, secrets }: Setup): Promise<Played> {
  const meter = newMeter();
  const scene = await Scene.open(db, settings, (clock) => metered(model, clock, meter));
  const { harness } = scene;
  await incident.stage(scene);

  const ctx = { ...scene.ctx, secrets };
  if ((await db.trigger.count({ where: { runId: null } })) === 0) await pressButton(ctx);
  harness.clock.advance(msSince(harness.clock.now(), (await agentDueAt(ctx)) ?? harness.clock.now()));
  await runAgent(ctx, "embedded");
  await carryOut(scene);

  const after = await readAftermath(scene);
  return {
    result: score(incident, after, meter),
    answered: wasAnswered(meter),
    transcript: {
      story: incident.story,
      exchanges: meter.exchanges,
      ledger: after.requests.map(actionView),
    },
  };
}

/** A release begins with a drain, which ends only when the queue has been read twice more. */
async function carryOut({ harness }: Scene): Promise<void> {
  const asked = await harness.db.action.findMany({ where: { runId: { not: null }, status: "pending" } });
  if (asked.length === 0) return;
  await harness.work();
  if (asked.some(({ kind }) => kind === "drain" || kind === "stop")) await harness.run(4, 60);
}

function wasAnswered({ exchanges }: Meter): boolean {
  return exchanges.some(({ reply }) => reply);
}

function score(incident: Incident, after: Aftermath, meter: Meter): Result {
  const errors = after.runs.flatMap(({ error }) => error ?? []);
  const mistakes = incident.checks.flatMap((check) => check(after) ?? []);
  const faults = wasAnswered(meter) ? [...errors, ...mistakes] : [errors[0] ?? "The model was not asked."];
  const refused = after.requests.filter(({ status }) => status === "refused");
  return {
    name: incident.name,
    passed: faults.length === 0,
    reason: faults.length > 0 ? faults.join(" ") : incident.passes,
    refused: refused.map((row) => ({ request: actionView(row).summary, code: row.code, times: row.count })),
    tokens: meter.tokens,
    seconds: Number((meter.ms / SECOND_MS).toFixed(1)),
  };
}
