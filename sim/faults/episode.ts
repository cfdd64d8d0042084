import { createHash } from "node:crypto";
import { setObjectives } from "@/server/agent/memory";
import { DAY_MS, HOUR_MS, MINUTE_MS, minutesSince, SECOND_MS } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import type { Db } from "@/server/db/types";
import type { SettingsChange } from "@/server/settings/change";
import { readSettings } from "@/server/settings/read";
import { changeSettings } from "@/server/settings/update";
import { conductOf } from "@/sim/world/faults";
import { Random } from "@/sim/world/random";
import { unattendedLimitMs } from "@/sim/world/watch";
import { createHarness, type Harness } from "@/test/harness";
import { Books } from "./books";
import { uncountedSpending, unsettledInProduct, unsettledInWorld } from "./convergence";
import type { EpisodeDatabase } from "./database";
import { BROKEN_IMAGE, Operator } from "./operator";
import type { PoolPlan } from "./pool-books";
import { RecklessModel } from "./reckless-model";
import { OBJECTIVES } from "./rules/agent-rules";
import { Auditor } from "./rules/auditor";
import type { Cue, Scenario } from "./scenario";
import { REAL_TICK_SECONDS, Tempo } from "./tempo";
import { Weather } from "./weather/weather";
import { Wire } from "./weather/wire";

export interface Outcome {
  seed: number;
  /** The breaches of the first step that had any. */
  violations: string[];
  /** What happened, a line at a time. */
  story: string[];
  /** Of the story and of every call on the network. A replay has the same one. */
  digest: string;
  days: number;
  /** The days during which at least one machine of ours existed. */
  billingDays: number;
  /** Runs of reconcile, and those of them that came at most 20 seconds after the work before them. */
  ticks: number;
  realTicks: number;
  rentals: number;
  machineHours: number;
  /** How often each fault struck. */
  hits: Weather["hits"];
  toolCalls: number;
}

/** How long a healed fleet has to serve its queue and wind down. It covers the longest hold, ban and back-off. */
const CONVERGENCE_HOURS = 36;

/** A pending action older than this is being retried, rather than waiting for its first turn. */
const QUEUED_MINUTES = 3;

/** Runs one fleet through a spell of faults, then heals the world and demands that the fleet settle. */
export async function runEpisode(
  database: EpisodeDatabase,
  seed: number,
  scenario: Scenario,
): Promise<Outcome> {
  return (await Episode.begin(await database.fresh(), seed, scenario)).run();
}

function settingsOf({ name, priority, maxInstances }: PoolPlan): SettingsChange {
  const set = { priority, queue_names: [name], worker_vars: { JOB_TYPE: name } };
  return { pool: name, action: "put", set: { ...set, ...(maxInstances && { max_instances: maxInstances }) } };
}

class Episode {
  private readonly story: string[] = [];
  private readonly hash = createHash("sha256");
  private readonly books: Books;
  private readonly wire: Wire;
  private readonly random: Random;
  private readonly weather: Weather;
  private readonly model: RecklessModel;
  private readonly operator: Operator;
  private readonly auditor: Auditor;
  private readonly tempo: Tempo;
  private readonly startMs: number;
  private nextWaveMs: number;
  private cues: readonly Cue[];
  private ticks = 0;
  private realTicks = 0;
  private billingMs = 0;

  static async begin(db: Db, seed: number, scenario: Scenario): Promise<Episode> {
    const model =
      scenario.recklessness !== null ? (request: Request) => episode.model.handle(request) : undefined;
    const harness = await createHarness({
      db,
      seed,
      settings: scenario.settings,
      world: { brokenImages: [BROKEN_IMAGE], ...scenario.world },
      model,
      busyTickSeconds: REAL_TICK_SECONDS,
    });
    for (const pool of scenario.pools) await changeSettings(harness.core, [settingsOf(pool)], "operator");
    if (model) await setObjectives(harness.ctx, OBJECTIVES);
    const episode: Episode = new Episode(seed, scenario, harness, await readSettings(harness.ctx));
    return episode;
  }

  private constructor(
    private readonly seed: number,
    private readonly scenario: Scenario,
    private readonly harness: Harness,
    settings: Operator["settings"],
  ) {
    const stream = (name: string): Random => new Random(seed, name);
    const books = new Books(harness.world, scenario.pools);
    const wire = new Wire(harness, books, stream("wire"));
    const operator = new Operator(harness, books, stream("operator"), settings, this.tell);
    const stage = { harness, books, wire, operator, random: stream("weather"), clockErrorMs: 0, outages: 0 };
    this.books = books;
    this.wire = wire;
    this.random = stream("episode");
    this.weather = new Weather(stage, scenario, this.tell);
    this.model = new RecklessModel(harness, books, stream("model"), scenario);
    this.operator = operator;
    this.cues = scenario.cues ?? [];
    this.auditor = new Auditor(harness, books, this.tell);
    this.tempo = new Tempo(stream("tempo"), scenario.cues !== undefined);
    this.startMs = this.nextWaveMs = this.nowMs;
    for (let added = 0; added < scenario.foreignInstances; added++) {
      const { id } = harness.world.addForeignInstance(this.random.pick([null, "fw-other-1", "training"]));
      // Stopped, so that it does not serve the queue for us.
      harness.world.stopUnasked(id);
      books.foreignIds.add(id);
    }
  }

  async run(): Promise<Outcome> {
    const violations = await this.play().catch((error: unknown) => {
      this.tell(error instanceof Error ? (error.stack ?? "") : String(error));
      return [`A job threw: ${describeError(error)}`];
    });
    for (const process of this.harness.processes) process.life.kill();
    const { everRented } = this.books;
    const lifeMs = everRented.reduce(
      (sum, each) => sum + (each.destroyedAtMs ?? this.nowMs) - each.createdAtMs,
      0,
    );
    return {
      ...{ seed: this.seed, violations, story: this.story, ticks: this.ticks, hits: this.weather.hits },
      realTicks: this.realTicks,
      toolCalls: this.model.callsMade,
      digest: this.hash.digest("hex").slice(0, 16),
      days: (this.nowMs - this.startMs) / DAY_MS,
      billingDays: this.billingMs / DAY_MS,
      rentals: everRented.length,
      machineHours: lifeMs / HOUR_MS,
    };
  }

  private async play(): Promise<string[]> {
    const healAtMs = this.startMs + this.scenario.hours * HOUR_MS;
    while (this.nowMs < healAtMs) {
      this.addWorkIfDue();
      await this.followCues();
      const breaches = await this.step(false, Math.min(this.nextWaveMs, healAtMs));
      if (breaches.length > 0) return breaches;
    }
    return this.scenario.heals ? this.converge() : [];
  }

  private async converge(): Promise<string[]> {
    const { harness, books } = this;
    this.tell("the world heals");
    this.model.recklessness = 0;
    // An operator who wants the queue served and nothing left billing. A calm model scales nothing.
    const windDown = {
      max_idle_minutes: 20,
      max_stopped_hours: 0,
      min_instances: 0,
      scaling: "planner",
    } as const;
    // Not raised: a fleet that has filled its caps with broken machines must get out of that by itself.
    const { max_instances, max_dollars_per_hour } = this.scenario.settings;
    const caps = { max_instances, max_dollars_per_hour, max_dollars_per_day: null };
    if (this.operator.settings.worker_image === BROKEN_IMAGE)
      await this.operator.meddle(["change the image"]);
    await this.operator.set({ autonomy: "auto", paused: false, ...windDown, ...caps });

    // A pool that is capped at a machine or two needs further time for its backlog.
    const backlogHours = books.pools.map(
      ({ plan, jobsLeft }) =>
        jobsLeft / ((plan.maxInstances ?? Infinity) * harness.world.options.jobsPerHour),
    );
    const deadlineMs = this.nowMs + (CONVERGENCE_HOURS + Math.max(...backlogHours)) * HOUR_MS;
    for (;;) {
      const breaches = await this.step(true, this.nowMs);
      if (breaches.length > 0) return breaches;
      const inWorld = unsettledInWorld(books);
      const late = this.nowMs >= deadlineMs;
      if ((inWorld.length > 0 || this.wire.hasDelayed) && !late) continue;
      const unsettled = [...inWorld, ...(await unsettledInProduct(harness))];
      if (unsettled.length === 0) break;
      if (late) return unsettled.map((what) => `No convergence: ${what}`);
    }
    return (await uncountedSpending(harness, books)).map(
      (what) => `Caps count everything of ours that may bill: ${what}`,
    );
  }

  /** Runs one tick, with faults and the operator's actions before it and the audit after it. */
  private async step(healing: boolean, nextEventMs: number): Promise<string[]> {
    const { harness, books, operator } = this;
    await this.weather.change(healing ? "healing" : this.isQuiet ? "quiet" : "stormy");
    books.noteHealth();
    if (healing) await operator.tidyUp();
    else if (this.random.chance(this.scenario.meddleChance)) await operator.meddle(this.scenario.whims);
    else if (!this.scenario.cues) await operator.maybeRelent();
    await operator.answerRequests(this.auditor.waitingIds, healing);

    const fromMs = this.nowMs;
    const billing = books.ours.length > 0;
    const seconds = await this.nextTickSeconds(nextEventMs);
    const ticksBefore = this.ticksOfProcesses;
    await harness.tick(seconds);
    const ticks = this.ticksOfProcesses - ticksBefore;
    this.ticks += ticks;
    this.realTicks += seconds <= REAL_TICK_SECONDS ? ticks : Math.max(0, ticks - 1);
    if (billing) this.billingMs += this.nowMs - fromMs;
    books.noteHealth();
    if (books.twinIds.size > 0) await operator.noticePause();
    const undisturbed = harness.processes.length === 1 && !harness.process.life.dead;
    const breaches = await this.auditor.audit(this.model.requests.splice(0), {
      faults: this.weather.faults,
      undisturbed,
    });
    books.turnPage(undisturbed);
    for (const { atMs, route, url, body, status } of harness.network.calls.splice(0)) {
      // A worker's uuid is a secret, so it is the one thing that the product does not draw from the seed.
      this.hash.update(JSON.stringify([atMs, route, url.pathname, status, route === "worker" ? null : body]));
    }
    return breaches;
  }

  private async nextTickSeconds(nextEventMs: number): Promise<number> {
    const { harness, books, weather, nowMs } = this;
    const isUp = harness.processes.some(({ life }) => !life.dead);
    // Simulated machines call the listener only at ticks.
    const attendedMs = isUp ? Math.min(...books.ours.map(unattendedLimitMs)) / 3 : Number.POSITIVE_INFINITY;
    return this.tempo.nextSeconds({
      usualSeconds: this.operator.settings.tick_seconds,
      queued: isUp && (await this.hasQueuedActions()),
      untilWorkSeconds: (nextEventMs - nowMs) / SECOND_MS,
      longestSeconds: Math.min(weather.nextChangeMs - nowMs, attendedMs) / SECOND_MS,
      quiet: this.isQuiet,
      calm: weather.faults.length === 0,
      picture: JSON.stringify([books.ours.map(({ id, phase }) => [id, phase]), books.jobsLeft > 0]),
    });
  }

  private async hasQueuedActions(): Promise<boolean> {
    const { db, ctx } = this.harness;
    const pending = await db.action.findMany({ where: { status: "pending" }, select: { createdAt: true } });
    return pending.some(
      ({ createdAt }) => Math.abs(minutesSince(createdAt, ctx.clock.now())) < QUEUED_MINUTES,
    );
  }

  private get ticksOfProcesses(): number {
    return this.harness.processes.reduce((sum, { ticks }) => sum + ticks, 0);
  }

  /** No work, and nothing of ours is up but the sound machines that the minimum keeps. */
  private get isQuiet(): boolean {
    const { world } = this.harness;
    const up = this.books.ours.filter(({ phase }) => phase !== "stopped");
    const atRest =
      up.length <= this.operator.settings.min_instances &&
      up.every((rental) => conductOf(rental, world.state) === "works");
    return this.books.jobsLeft === 0 && atRest && !this.wire.hasDelayed;
  }

  private async followCues(): Promise<void> {
    const due = this.cues.filter(({ minute }) => this.startMs + minute * MINUTE_MS <= this.nowMs);
    this.cues = this.cues.filter((cue) => !due.includes(cue));
    for (const { jobs, pool, fault, minutes = Number.POSITIVE_INFINITY, interruption, whim, set } of due) {
      if (jobs) this.harness.world.addJobs(jobs, { type: pool });
      if (fault) this.weather.begin(fault, minutes);
      if (interruption) this.weather.nextInterruption = interruption;
      if (whim) await this.operator.meddle([whim]);
      if (set) await this.operator.set(set);
    }
  }

  private addWorkIfDue(): void {
    if (this.nowMs < this.nextWaveMs) return;
    const jobs = this.random.integer(Math.ceil(this.scenario.waveJobs / 4), this.scenario.waveJobs);
    // Work often comes for several pools at once, so that they compete.
    const first = this.random.pick(this.books.pools);
    for (const { plan, jobType } of this.books.pools.filter(
      (pool) => pool === first || this.random.chance(0.5),
    )) {
      this.tell(`${jobs} jobs arrive for ${plan.name}`);
      this.harness.world.addJobs(jobs, { type: jobType });
    }
    this.nextWaveMs = this.nowMs + this.random.exponential(this.scenario.waveHours) * HOUR_MS;
  }

  private get nowMs(): number {
    return this.harness.clock.now().getTime();
  }

  private readonly tell = (line: string): void => {
    const dated = `${this.harness.clock.now().toISOString().slice(5, 19)} ${line}`;
    this.story.push(dated);
    this.hash.update(dated);
  };
}
