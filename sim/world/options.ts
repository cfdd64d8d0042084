import type { Host } from "./hosts";

/** How the world behaves. A test may change any of these but `hosts` while it runs. */
export interface WorldOptions {
  /** How many hosts to generate, or a list of hosts whose missing fields get ordinary values. */
  hosts: number | Partial<Host>[];
  creditDollars: number;

  /** From the rental to the first job. */
  startupMinutes: number;
  /** From a start or a reboot to the first job, with the parameters already on disk. */
  restartMinutes: number;
  /** The rate of a host whose `speed` is 1. */
  jobsPerHour: number;
  /** How many jobs a worker claims at once. It still finishes them one by one. */
  jobsPerWorker: number;
  downloadGb: number;
  /** The start-up script of these images dies on every host. */
  brokenImages: string[];

  /** False for an image that never calls the worker listener. */
  speaksWorkerProtocol: boolean;
  drainPollSeconds: number;
  /** Null for workers that push no logs. */
  logPushSeconds: number | null;

  /** What the queue reports: everything, all but its workers, the jobs that wait and run, or only those that wait. */
  demandDetail: "workers" | "counts" | "running" | "pending";
  /** `frozen` repeats one reply, as a stuck cache would. `alternates` shows an empty queue at every other reading. */
  demandFault: "frozen" | "alternates" | null;
  /** Where GPU use can be seen. With `zero` it always reads as idle, as under jobs that need only the CPU. */
  gpuReadings: "everywhere" | "ssh_only" | "missing" | "zero";
  /** How far the listing's GPU figures run behind. */
  gpuLagSeconds: number;
  /** A job in the queue kills the container, or the worker, of each machine that takes it, and then waits again. */
  poisonJob: "container" | "worker" | null;

  rateLimits: boolean;
  /** How long a new instance is missing from listings, and a destroyed one lingers in them. */
  listLagSeconds: number;
  /** How long a rented host is still offered, and can be rented a second time. */
  searchLagSeconds: number;
  /** How long an instance runs on after a stop is accepted. */
  stopLagSeconds: number;
  searchRowsPerDay: number;
  /** The mean time between a free host being taken by another renter and being free again; null for never. */
  marketSpellHours: number | null;
  /** The mean time for which a bid runs before it is outbid; null for never. */
  outbidHours: number | null;

  /** The longest step in which the world is moved forward. */
  stepSeconds: number;
}

/** Real-life timings and an awkward API, but hosts that do not fail unless they are told to. */
export const DEFAULT_WORLD: WorldOptions = {
  hosts: 60,
  creditDollars: 10_000,
  startupMinutes: 50,
  restartMinutes: 5,
  jobsPerHour: 60,
  jobsPerWorker: 1,
  downloadGb: 144,
  brokenImages: [],
  speaksWorkerProtocol: true,
  drainPollSeconds: 15,
  logPushSeconds: null,
  demandDetail: "workers",
  demandFault: null,
  gpuReadings: "everywhere",
  gpuLagSeconds: 80,
  poisonJob: null,
  rateLimits: true,
  listLagSeconds: 3,
  searchLagSeconds: 60,
  stopLagSeconds: 45,
  searchRowsPerDay: 20_000,
  marketSpellHours: null,
  outbidHours: null,
  stepSeconds: 10,
};
