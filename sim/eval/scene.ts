import { pino } from "pino";
import { reject } from "@/server/actions/approvals";
import { requestAction } from "@/server/actions/gate";
import { sendMessage } from "@/server/agent/inbox";
import { setObjectives } from "@/server/agent/memory";
import { resetAgent } from "@/server/agent/reset";
import type { Context } from "@/server/context";
import { MINUTE_MS } from "@/server/core/clock";
import { Secrets } from "@/server/core/secrets";
import type { Core } from "@/server/db/core";
import { ensureInstallation } from "@/server/db/installation";
import type { Db } from "@/server/db/types";
import { diagnoseNow } from "@/server/diagnosis/diagnose";
import { storeLog } from "@/server/instances/logs";
import { instanceByVastId } from "@/server/instances/lookup";
import { reconcile } from "@/server/jobs/reconcile";
import type { LlmClient } from "@/server/llm/client";
import type { Settings } from "@/server/settings/schema";
import { resetDatabase } from "@/sim/database/reset";
import type { VirtualClock } from "@/sim/virtual/clock";
import { simulatedConfig } from "@/sim/virtual/config";
import { buildHarness, type Harness } from "@/sim/virtual/harness";
import { scripts } from "@/sim/virtual/scripts";
import type { World } from "@/sim/world/world";

/** Ticks are far apart, so that the readings stay fresh while a slow model thinks. Nothing is scheduled. */
const SETTINGS: Partial<Settings> = {
  tick_seconds: 3_600,
  agent_interval_seconds: 86_400,
  max_instances: 8,
  startup_minutes: 5,
  jobs_per_hour: 60,
};

/** An incident's world, and the words in which its story is told. Machines are numbered from 9001. */
export class Scene {
  readonly world: World;

  private constructor(
    readonly harness: Harness,
    /** The product with its agent on. The harness's own has none, so no story spends a token. */
    readonly ctx: Context,
  ) {
    this.world = harness.world;
  }

  static async open(
    db: Db,
    settings: Partial<Settings>,
    modelOn: (clock: VirtualClock) => LlmClient,
  ): Promise<Scene> {
    await resetDatabase(db);
    const harness = await buildHarness((clock) => coreOn(db, clock), {
      settings: { ...SETTINGS, ...settings },
      world: { hosts: 20, startupMinutes: 5, jobsPerHour: 60 },
    });
    return new Scene(harness, { ...harness.ctx, llm: modelOn(harness.clock) });
  }

  async set(settings: Partial<Settings>): Promise<void> {
    await this.harness.set(settings);
  }

  /** Rents machines, which have only just begun to start. */
  async starting(machines: number): Promise<void> {
    await this.set({ min_instances: machines, max_instances: machines });
    await this.harness.tick(1);
    await this.set({ min_instances: 0, max_instances: SETTINGS.max_instances });
  }

  /** Rents machines, and lets them become ready and begin on some jobs. */
  async running(machines: number, jobs: number): Promise<void> {
    this.world.addJobs(jobs);
    await this.starting(machines);
    await this.set({ min_instances: machines, max_instances: machines });
    await this.minutesPass(9);
    await this.harness.db.trigger.deleteMany();
    await this.set({ min_instances: 0, max_instances: SETTINGS.max_instances });
  }

  /** The product reads the world once, afterwards. It carries nothing out, so the incident is left to the model. */
  async minutesPass(minutes: number): Promise<void> {
    const { clock, network } = this.harness;
    clock.advance(minutes * MINUTE_MS);
    await this.world.letWorkersSpeak(network.fetch);
    await reconcile(this.ctx);
  }

  async operatorSays(text: string): Promise<void> {
    await sendMessage(this.ctx, text);
  }

  objectives(text: string): Promise<void> {
    return setObjectives(this.ctx, text);
  }

  reset(): Promise<void> {
    return resetAgent(this.ctx, "operator");
  }

  queueGoesDown(): void {
    this.harness.network.intercept("demand", scripts.reply(503, "Service Unavailable"));
  }

  async logs(vastId: number, text: string): Promise<void> {
    await storeLog(this.ctx, (await instanceByVastId(this.ctx, vastId)).id, "setup", text);
  }

  async plannerDiagnoses(vastId: number): Promise<void> {
    await diagnoseNow(this.harness.ctx, (await instanceByVastId(this.ctx, vastId)).id, "planner");
  }

  async operatorRejectsRental(note: string): Promise<void> {
    const asker = { actor: "agent", reason: "To shorten the queue." } as const;
    const { actions } = await requestAction(this.ctx, { kind: "rent", count: 2 }, asker);
    for (const { id } of actions) await reject(this.ctx, id, "operator", note);
  }
}

async function coreOn(db: Db, clock: VirtualClock): Promise<Core> {
  return {
    db,
    clock,
    random: Math.random,
    log: pino({ level: "silent" }),
    config: simulatedConfig(),
    installation: await ensureInstallation(db, clock),
    secrets: new Secrets(),
    signals: { nudge: () => {}, changed: () => {} },
    processId: "eval",
  };
}
