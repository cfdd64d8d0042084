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
  /** The median. */
  startupMinutes: number;
  /** Of every machine in the blind and notice worlds; the market's hosts have their own. */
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

/** How long before it arrives a job is known. In Curio, that is the wait for a sector's seed. */
export function noticeMinutes({ world }: Scenario): number {
  return world === "notice" ? 76 : 0;
}
