import type { Context } from "@/server/context";
import { after, MINUTE_MS } from "@/server/core/clock";
import { plainText } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import { isStarting } from "@/server/db/instance-state";
import type { Instance, Prisma } from "@/server/db/types";
import { pollDemand } from "@/server/demand/status";
import { BARE_READING, type DemandSource } from "@/server/demand/types";
import { storeLog } from "@/server/instances/logs";
import type { Provider, ProviderInstance } from "@/server/providers/types";
import type { HostCondition, SshCondition } from "./condition";
import { hostLog, logLine } from "./logs";
import { createMemorySsh } from "./memory-ssh";
import type { QueueRecord, Scenario } from "./scenario";

export type SshState = SshCondition | "key_refused";

/** A scenario set up for the real diagnosis to look at. */
export interface Staged {
  ctx: Context;
  instance: Instance;
}

const FIRST_VAST_ID = 9_001;
const MIN_JOBS_PER_HOUR = 40;

/** Adds the scenario's instance to the database, and gives a context in which its host and vast.ai answer. */
export async function stage(core: Core, scenario: Scenario, ssh: SshState = "ok"): Promise<Staged> {
  const moment = new Moment(scenario, core.clock.now());
  const row = vastRow(scenario, FIRST_VAST_ID + (await core.db.instance.count()));
  const instance = await core.db.instance.create({ data: record(moment, row) });
  const client = createMemorySsh(() => (row.vastStatus === "running" ? condition(moment, ctx, ssh) : null));
  const ctx: Context = {
    ...core,
    fetch: () => Promise.reject(new Error("nothing answers here")),
    provider: readOnlyVast(row),
    demand: scenario.queue === "stale" ? null : EMPTY_QUEUE,
    llm: null,
    ssh: client,
    shutdown: new AbortController().signal,
  };
  await pollDemand(ctx);
  if (scenario.pushes !== false && row.vastStatus === "running") await pushLogs(ctx, instance, moment);
  return { ctx, instance };
}

/** Turns a scenario's spans into times, and fills in its defaults. */
class Moment {
  readonly state;
  readonly stageSince;
  readonly bootedAt;
  readonly queue: QueueRecord;

  constructor(
    readonly scenario: Scenario,
    readonly now: Date,
  ) {
    this.state = scenario.state ?? "running";
    this.stageSince = this.ago(scenario.stageMinutes ?? 60);
    const quickStart = scenario.rentedMinutes !== undefined || isStarting(this);
    this.bootedAt = after(
      this.stageSince,
      this.state === "loading" ? 0 : (quickStart ? -3 : -50) * MINUTE_MS,
    );
    const queue = typeof scenario.queue === "object" ? scenario.queue : {};
    const failed = queue.failed ?? 0;
    this.queue = {
      silentMinutes: 0,
      held: 0,
      completed: 0,
      failed,
      streak: failed,
      cordoned: false,
      ...queue,
    };
  }

  ago(minutes: number): Date {
    return after(this.now, -minutes * MINUTE_MS);
  }
}

function record(moment: Moment, row: ProviderInstance): Prisma.InstanceCreateInput {
  const { scenario, state, stageSince, bootedAt, now } = moment;
  const changedAt = scenario.changedMinutes === undefined ? stageSince : moment.ago(scenario.changedMinutes);
  return {
    vastId: row.id,
    managed: true,
    state,
    stateSince: stageSince,
    rentedAt: scenario.rentedMinutes === undefined ? bootedAt : moment.ago(scenario.rentedMinutes),
    bootedAt,
    progressAt: changedAt,
    billedUntil: now,
    dollarsPerHour: 0.5,
    listedAt: now,
    vastStatus: row.vastStatus,
    vastStatusSince: changedAt,
    statusMessage: row.statusMessage && plainText(row.statusMessage),
    workerUuid: state === "loading" ? null : `uuid-${row.id}`,
    minJobsPerHour: MIN_JOBS_PER_HOUR,
    benchmarkJobsPerHour: scenario.benchmarkJobsPerHour,
    sshHostKey: "SHA256:original",
    ...(isStarting(moment) ? {} : { readyAt: stageSince, ...workerRecord(moment) }),
  };
}

function workerRecord(moment: Moment): Partial<Prisma.InstanceCreateInput> {
  const { silentMinutes, held, completed, failed, streak, cordoned } = moment.queue;
  if (moment.scenario.queue === "unmatched") return {};
  return {
    workerAlive: silentMinutes === 0,
    workerSeenAt: moment.ago(silentMinutes),
    jobsHeld: held,
    completedLast15m: completed,
    failedLast15m: failed,
    failureStreak: streak,
    cordoned,
  };
}

function condition(moment: Moment, ctx: Context, ssh: SshState): HostCondition {
  const { scenario, state, queue } = moment;
  const unseen = typeof scenario.queue === "string";
  const hasWorked = unseen || queue.completed > 0 || scenario.fault !== undefined;
  return {
    nowMs: ctx.clock.now().getTime(),
    bootedAtMs: moment.bootedAt.getTime(),
    stage: state === "benchmark" ? state : isStarting(moment) ? "parameters" : "running",
    stageSinceMs: moment.stageSince.getTime(),
    progress: scenario.progress ?? 0,
    jobsHeld: unseen && !scenario.abandonedMinutes ? 10 : queue.held,
    jobsCompleted: hasWorked ? 40 : 0,
    fault: scenario.fault
      ? { kind: scenario.fault[0], sinceMs: moment.ago(scenario.fault[1]).getTime() }
      : null,
    lull: scenario.lull,
    abandonedAtMs: scenario.abandonedMinutes && moment.ago(scenario.abandonedMinutes).getTime(),
    extraLines: scenario.lines?.map(([source, minutes, text]) =>
      logLine(source, moment.ago(minutes).getTime(), text),
    ),
    ssh: ssh === "key_refused" ? "ok" : ssh,
    authorizedKeys: ssh === "key_refused" ? [] : [ctx.ssh.publicKey],
    ...(scenario.restarted && restart(moment, ...scenario.restarted)),
  };
}

function restart(moment: Moment, stage: HostCondition["stage"], minutes: number): Partial<HostCondition> {
  const atMs = moment.ago(minutes).getTime();
  return { stage, bootedAtMs: atMs, stageSinceMs: atMs };
}

/** Each log arrives as one push, at the time of its last line. */
async function pushLogs(ctx: Context, instance: Instance, moment: Moment): Promise<void> {
  const { pushes } = moment.scenario;
  const stoppedAtMs = pushes ? moment.ago(pushes.stoppedMinutes).getTime() : Number.POSITIVE_INFINITY;
  const lines = hostLog(condition(moment, ctx, "ok")).filter(({ atMs }) => atMs < stoppedAtMs);
  const lastLines = lines.filter((line) => line === lines.findLast(({ source }) => source === line.source));
  for (const { source, atMs } of lastLines) {
    const own = lines.filter((line) => line.source === source);
    const clock = { ...ctx.clock, now: () => new Date(atMs) };
    await storeLog({ ...ctx, clock }, instance.id, source, own.map(({ text }) => text).join("\n"));
  }
}

function vastRow(scenario: Scenario, id: number): ProviderInstance {
  return {
    id,
    label: null,
    hostId: 31,
    image: "acme/prover:1",
    vastStatus: "running",
    intendedStatus: "running",
    statusMessage: null,
    gpuName: "RTX 4090",
    gpuCount: 1,
    ramGb: 256,
    cpuCores: 32,
    location: null,
    gpuUtilPercent: 0,
    gpuTempCelsius: 40,
    memoryUsedGb: null,
    memoryLimitGb: null,
    dollarsPerHour: 0.5,
    diskDollarsPerHour: 0.05,
    isBid: false,
    createdAt: null,
    contractEndsAt: null,
    sshDirect: { host: "127.0.0.1", port: id },
    sshProxy: null,
    ...scenario.vast,
  };
}

/** The on-start command runs the worker in the background, so the container's own log is empty. */
function readOnlyVast(row: ProviderInstance): Provider {
  const never = (): Promise<never> => Promise.reject(new Error("a diagnosis only looks"));
  const unused = { search: never, create: never, creditDollars: never, charges: never };
  const actions = { stop: never, start: never, reboot: never, destroy: never };
  return {
    ...unused,
    ...actions,
    list: async () => [row],
    show: async () => row,
    logs: async () => "",
    attachSshKey: async () => {},
  };
}

const EMPTY_QUEUE: DemandSource = {
  troubleshooting: "",
  cordonDelaySeconds: 0,
  read: async () => ({ ...BARE_READING, pending: 0 }),
  close: async () => {},
};
