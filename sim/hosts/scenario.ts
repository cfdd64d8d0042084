import type { InstanceState } from "@/server/db/types";
import type { ProviderInstance } from "@/server/providers/types";
import type { HostCondition, HostFault, HostLogLine, HostLull } from "./condition";

/** One machine at one moment, and what is really going on in it. Times are in minutes before that moment. */
export interface Scenario {
  name: string;
  /** `healthy`, `starting`, or the cause of its failure. */
  truth: string;
  /** Its stage in our records; `running` if not given. */
  state?: InstanceState;
  /** Minutes since it entered that stage; 60 if not given. */
  stageMinutes?: number;
  /** It was rented this long ago, and has been restarted since. */
  rentedMinutes?: number;
  /** Since vast.ai's status or message last changed, if later than the stage began. */
  changedMinutes?: number;
  vast?: Partial<ProviderInstance>;
  /** How much of the download or the benchmark is done, from 0 to 1. */
  progress?: number;
  fault?: [HostFault, minutes: number];
  lull?: HostLull;
  /** A proof failed on its GPU this long ago, and it has been given none since. */
  abandonedMinutes?: number;
  /** Its container restarted by itself, unseen by vast.ai's list, and has been in this stage since. */
  restarted?: [HostCondition["stage"], minutes: number];
  /** Further log lines. One that begins with `/` carries no time stamp. */
  lines?: [HostLogLine["source"], minutes: number, text: string][];
  /** What the queue says of the worker. If this is left out, a ready worker is alive and idle. */
  queue?: "stale" | "unmatched" | Partial<QueueRecord>;
  /** The worker pushes no logs, or has pushed none for this long. */
  pushes?: false | { stoppedMinutes: number };
  benchmarkJobsPerHour?: number;
  /** It was diagnosed this long ago as well. */
  earlierLookMinutes?: number;
}

export interface QueueRecord {
  silentMinutes: number;
  held: number;
  completed: number;
  failed: number;
  /** Failures since its last success; all of them if not given. */
  streak: number;
  cordoned: boolean;
}
