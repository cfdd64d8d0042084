export const WORLDS = ["blind", "notice", "market", "fast", "bids"] as const;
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
  /** The speed and prices of every machine, unless the world has a market, whose hosts have their own. */
  jobsPerHour: number;
  dollarsPerHour: number;
  downloadDollars: number;
  /** Where hosts are alike, their lowest bid as a share of their price. Without it they take no bids. */
  floorShare?: number;
  /** The mean time until a bid is outbid. No rate is published, so this is an assumption. */
  outbidHours: number;
}

export const STANDARD: Omit<Scenario, "arrivals"> = {
  world: "blind",
  waitTargetMinutes: 120,
  maxMachines: 100,
  startupMinutes: 50,
  jobsPerHour: 50,
  dollarsPerHour: 0.5,
  downloadDollars: 0.5,
  outbidHours: 24,
};

/** Short jobs on small images. */
const FAST = { waitTargetMinutes: 15, startupMinutes: 4, jobsPerHour: 180, downloadDollars: 0.05 };

export function standardScenario(world: WorldName, arrivals: readonly number[]): Scenario {
  return { ...STANDARD, ...(world === "fast" && FAST), world, arrivals };
}

/** Whether hosts differ, and come and go. */
export function hasMarket({ world }: Scenario): boolean {
  return world === "market" || world === "bids";
}

/** A rental that never starts is dropped after this long: 90 minutes by default, and 12 in the fast world. */
export function dudMinutes({ world, startupMinutes }: Scenario): number {
  return startupMinutes * (world === "fast" ? 3 : 1.8);
}

export const DOWNLOAD_GB = 144;
export const DUD_RATE = 0.1;

/** How long before its arrival a job is announced. 76 minutes is how long a Curio sector waits for its seed. */
export function noticeMinutes({ world }: Scenario): number {
  return world === "notice" ? 76 : 0;
}
