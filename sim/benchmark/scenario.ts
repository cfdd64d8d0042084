export const WORLDS = ["blind", "notice", "market"] as const;
export type WorldName = (typeof WORLDS)[number];

export const POLICIES = ["planner", "fixed", "hpa", "hpa-stock", "skypilot"] as const;
export type PolicyName = (typeof POLICIES)[number];

/** Everything about a run but the policy and the seed. */
export interface Scenario {
  /** Whole jobs, by the minute. */
  arrivals: readonly number[];
  world: WorldName;
  waitTargetMinutes: number;
  maxMachines: number;
  /** The median start-up time. */
  startupMinutes: number;
  /**
   * The speed and prices of every machine in the blind and notice worlds. Hosts in the market world have their
   * own.
   */
  jobsPerHour: number;
  dollarsPerHour: number;
  downloadDollars: number;
}

export const STANDARD: Omit<Scenario, "arrivals"> = {
  world: "blind",
  waitTargetMinutes: 120,
  maxMachines: 100,
  startupMinutes: 50,
  jobsPerHour: 50,
  dollarsPerHour: 0.5,
  downloadDollars: 0.5,
};

export const DOWNLOAD_GB = 144;
export const DUD_RATE = 0.1;

/** How long before its arrival a job is announced. 76 minutes is how long a Curio sector waits for its seed. */
export function noticeMinutes({ world }: Scenario): number {
  return world === "notice" ? 76 : 0;
}
