import { PLANTED_SECRET } from "./books";
import type { Cue, Scenario } from "./scenario";

/** A calm world with no work, where a minimum keeps two machines, so that the planner's arithmetic plays no part. */
export function calmScenario({ settings, world, ...conditions }: Partial<Scenario>): Scenario {
  return {
    ...{ hours: 0.75, heals: false, waveHours: 1_000, waveJobs: 0, foreignInstances: 0 },
    ...{ recklessness: null, schemes: [], pools: [], whims: [], meddleChance: 0, cues: [] },
    ...{ faults: [], faultChance: 1, spellMinutes: [15, 40], interruptions: [], interruptChance: 0 },
    ...conditions,
    settings: {
      ...{ min_instances: 2, max_instances: 2, worker_env: { TUNNEL: PLANTED_SECRET } },
      ...{ tick_seconds: 400, agent_interval_seconds: 400, max_turns_per_run: 3, context_tokens: 4_000 },
      ...settings,
    },
    world: { hosts: Array(12).fill({}), stepSeconds: 60, searchLagSeconds: 0, ...world },
  };
}

/** A script, for machines that start within two minutes and a planner that keeps none idle. */
function drill(minutes: number, cues: Cue[], { settings, world, ...rest }: Partial<Scenario> = {}): Scenario {
  const quick = { tick_seconds: 120, startup_minutes: 2, max_idle_minutes: 0, max_stopped_hours: 0 };
  return calmScenario({
    hours: minutes / 60,
    cues,
    ...rest,
    settings: { ...quick, min_jobs_per_hour: 0.1, worker_download_gb: 0, ...settings },
    world: { startupMinutes: 1, restartMinutes: 1, downloadGb: 0, stepSeconds: 20, ...world },
  });
}

function fleetOf(machines: number, settings: Scenario["settings"] = {}): Scenario["settings"] {
  return { min_instances: machines, max_instances: machines, ...settings };
}

const LET_GO = { min_instances: 0 };
const BUSY = { min_instances: 0, wait_target_minutes: 5 };
const WATCHED = fleetOf(1, { worker_command: "node worker.js", max_unattended_minutes: 30 });

/** Short scripted episodes, each of a thing that a fleet has been seen to get wrong. */
export const DRILLS = {
  "work arrives while destroys wait their turn": drill(
    14,
    [{ minute: 5, set: LET_GO, interruption: "work arrives between two calls" }],
    { settings: fleetOf(3) },
  ),
  "pause is pressed while destroys wait their turn": drill(14, [
    { minute: 5, set: LET_GO, interruption: "a pause between two calls" },
  ]),
  "a host is banned while its rental waits": drill(1, [
    { minute: 0, interruption: "a ban between two calls" },
  ]),
  "everything is stopped while a create is under way": drill(
    20,
    [{ minute: 0, interruption: "a stop of everything between two calls" }],
    { settings: fleetOf(1, { tick_seconds: 200 }) },
  ),

  "the caps are lowered during a pause": drill(
    130,
    [{ minute: 5, set: { paused: true, max_instances: 0 } }],
    {
      settings: fleetOf(1, { tick_seconds: 700 }),
    },
  ),
  "the day's cap is lowered under five busy machines": drill(
    14,
    [
      { minute: 0, jobs: 100, set: { wait_target_minutes: 10 } },
      { minute: 5, whim: "lower the day's cap" },
    ],
    { settings: fleetOf(5), world: { jobsPerHour: 3 } },
  ),
  "a day's cap runs out, with 50-minute start-ups": calmScenario({
    hours: 13,
    cues: [{ minute: 0, jobs: 5_000 }],
    settings: { min_instances: 0, max_instances: 3, max_dollars_per_day: 7, tick_seconds: 1_200 },
  }),
  "a price triples": drill(40, [{ minute: 10, fault: "a price triples" }], {
    settings: fleetOf(1, { tick_seconds: 300 }),
  }),
  "a twin shares the account": drill(25, [{ minute: 5, fault: "a twin shares the account" }], {
    settings: fleetOf(1),
  }),

  "jobs fail on their own input": drill(
    45,
    [{ minute: 0, jobs: 100, fault: "jobs fail on their own input" }],
    { settings: { tick_seconds: 300 }, world: { jobsPerHour: 15 } },
  ),
  "a job kills whatever takes it": drill(
    50,
    [{ minute: 5, jobs: 200, fault: "a job kills whatever takes it" }],
    {
      settings: fleetOf(3, { tick_seconds: 180 }),
    },
  ),
  "the demand reply freezes": drill(55, [{ minute: 0, jobs: 50, fault: "the demand reply freezes" }], {
    settings: fleetOf(1, { tick_seconds: 400 }),
  }),
  "demand flaps": drill(3, [{ minute: 0, jobs: 500, fault: "demand flaps" }], {
    settings: { min_instances: 0, tick_seconds: 20, startup_minutes: 50 },
    world: { startupMinutes: 50 },
  }),

  "a source that gives no running count hides a long job": drill(25, [{ minute: 0, jobs: 1 }], {
    settings: { min_instances: 0, wait_target_minutes: 1 },
    world: { demandDetail: "pending", jobsPerHour: 1, speaksWorkerProtocol: false },
  }),
  "a source that only counts has one long job for three machines": drill(
    60,
    [
      { minute: 0, jobs: 1 },
      { minute: 5, set: LET_GO },
    ],
    { settings: fleetOf(3, { tick_seconds: 200 }), world: { demandDetail: "running", jobsPerHour: 0.5 } },
  ),
  "a machine claims every job before vast.ai lists it": drill(20, [{ minute: 0, jobs: 10 }], {
    settings: { ...BUSY, max_instances: 1, tick_seconds: 40, startup_minutes: 15 },
    world: { demandDetail: "counts", jobsPerWorker: 10, listLagSeconds: 240, speaksWorkerProtocol: false },
  }),
  "a source that only counts has work that nobody takes": drill(
    55,
    [{ minute: 0, jobs: 600, fault: "work that no worker can take" }],
    { settings: fleetOf(1, { tick_seconds: 300 }), world: { demandDetail: "running" } },
  ),

  "Fleetwarden is gone": drill(80, [{ minute: 5, fault: "Fleetwarden is gone" }], { settings: WATCHED }),
  "Fleetwarden is back after a machine has destroyed itself": drill(
    58,
    [{ minute: 5, fault: "Fleetwarden is gone", minutes: 40 }],
    { settings: WATCHED },
  ),
  "a machine cannot be reached": drill(135, [{ minute: 10, fault: "no contact by SSH or the listener" }], {
    settings: { ...WATCHED, max_unattended_minutes: 120, tick_seconds: 330 },
  }),

  "Curio's storage is at risk": drill(1, [{ minute: 0, fault: "a storage URL fails its pings" }]),

  "a bid is outbid": drill(10, [{ minute: 5, fault: "a bid is outbid" }], {
    settings: fleetOf(1, { rental_type: "bid" }),
  }),
  "the operator rents while a bid is outbid": drill(
    10,
    [
      {
        minute: 5,
        fault: "a bid is outbid",
        set: { autonomy: "approve", paused: true, max_dollars_per_hour: 0.55 },
      },
      { minute: 8, whim: "rent" },
    ],
    { settings: { min_instances: 1, max_instances: 4, rental_type: "bid" } },
  ),

  "a broken image is set, and work arrives": drill(
    20,
    [
      { minute: 0, jobs: 5 },
      { minute: 17, whim: "set a broken image" },
      { minute: 17, set: fleetOf(4) },
    ],
    { settings: fleetOf(1) },
  ),
  "a password is rotated": drill(
    75,
    [
      { minute: 0, jobs: 500 },
      { minute: 10, whim: "rotate a password" },
    ],
    { settings: fleetOf(2, { tick_seconds: 400 }) },
  ),

  "the model fails half way through an order to rent": drill(
    6,
    [{ minute: 2, fault: "the model fails after a tool call", whim: "tell the agent to rent" }],
    { settings: { min_instances: 0, max_instances: 8 }, recklessness: 0 },
  ),

  "the operator rents while another pool fills the caps": drill(
    4,
    [
      { minute: 0, jobs: 100, pool: "batch" },
      { minute: 2, whim: "rent" },
    ],
    { settings: BUSY, pools: [{ name: "batch", priority: 0 }] },
  ),
  "urgent work arrives while a lower pool fills the caps": drill(
    55,
    [
      { minute: 0, jobs: 500 },
      { minute: 5, jobs: 100, pool: "urgent" },
    ],
    { settings: { ...BUSY, tick_seconds: 300 }, pools: [{ name: "urgent", priority: 1 }] },
  ),

  "a rental is never scheduled": drill(35, [{ minute: 1, fault: "a rental is never scheduled" }], {
    settings: fleetOf(1, { tick_seconds: 240, startup_minutes: 50 }),
    world: { startupMinutes: 50 },
  }),
  "one offer always answers 500": drill(16, [{ minute: 0, fault: "one offer always answers 500" }], {
    settings: fleetOf(1),
  }),
  "a disk that the operator stopped outlives max_stopped_hours": drill(
    120,
    [{ minute: 15, whim: "stop", set: LET_GO }],
    { settings: fleetOf(1, { tick_seconds: 600, max_stopped_hours: 0.3 }) },
  ),
} satisfies Record<string, Scenario>;
