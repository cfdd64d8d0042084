import type { HostFault, SshCondition } from "@/sim/hosts/condition";
import type { Host } from "./hosts";
import { emptyQueue, type Prover, type Queue } from "./queue";

export type Phase = "loading" | "parameters" | "benchmark" | "running" | "stopped";

export interface Fault {
  kind: HostFault;
  sinceMs: number;
}

/** An instance as it really is. The product knows it only through the APIs. Times are epoch milliseconds. */
export interface Rental {
  id: number;
  offerId: number;
  host: Host;
  label: string | null;
  image: string;
  env: Record<string, string>;
  onstart: string;
  diskGb: number;
  /** Dollars an hour without the disk; absent for a rental on demand. */
  bid?: number;
  authorizedKeys: string[];
  ssh: SshCondition;

  createdAtMs: number;
  listedFromMs: number;
  destroyedAtMs: number | null;

  phase: Phase;
  phaseSinceMs: number;
  /** Time that has counted toward finishing the phase. */
  progressMs: number;
  bootedAtMs: number;
  /** It has been through one whole start-up, so the next is quick. */
  warm: boolean;
  /** When an accepted stop takes effect. */
  stopAtMs: number | null;
  /** It was outbid or a start was refused, and it starts by itself once the GPU is free. */
  startQueued: boolean;
  /** Its container has crashed, and vast.ai still means it to run. */
  crashed?: boolean;
  /** The host has lost contact with vast.ai, and with everything else. */
  offline: boolean;
  fault: Fault | null;
  /** Replaces `status_msg`: the host writes it, and can say anything. */
  statusMessage: string | null;

  prover: Prover;
  /** The recent times at which its GPU became busy or idle, oldest first. */
  gpuChanges?: { atMs: number; busy: boolean }[];
  /** What its worker has told the listener since the container started. */
  protocol: {
    uuid: string | null;
    callsMade: number;
    rejected: boolean;
    polledAtMs: number;
    pushedUpToMs: number;
    /** The drain that its supervisor is obeying. */
    drain?: number | null;
    /** The last state that its supervisor has got through to the listener. */
    reported?: string;
  };
  /** When it last heard from Fleetwarden, by the listener or over SSH, and the limit that it was given. */
  contact?: { atMs: number; limitSeconds: number };
  destroyedItself?: boolean;

  /** Dollars by UTC day, counted from 1970. */
  charges: Record<number, { gpu: number; disk: number; download: number }>;
}

/** Something that happened to a rental, and how things really stood just before. */
export interface RentalEvent {
  atMs: number;
  kind: "create" | "stop" | "start" | "reboot" | "destroy";
  vastId: number;
  phase: Phase;
  /** Nothing was wrong with it. */
  sound: boolean;
  jobsHeld: number;
  jobsWaiting: number;
}

/** All that changes in the world. It can be saved with `v8.serialize`. */
export interface WorldState {
  nowMs: number;
  hosts: Host[];
  /** The rentals that still exist, and so bill. */
  rentals: Rental[];
  destroyed: Rental[];
  nextRentalId: number;
  queue: Queue;
  /** Further queues, by job type. A rental whose `JOB_TYPE` variable names one serves it in place of `queue`. */
  typedQueues?: Map<string, Queue>;
  /** The operator's own provers. */
  ownWorkers: { name: string; prover: Prover }[];
  /** Trouble outside the hosts, such as the tunnel, which every worker suffers. */
  sharedFault: Fault | null;
  /** What a faulty demand source remembers: the reply that it is stuck on, and whether its last one was empty. */
  source?: { frozenReply?: object; showedEmpty?: boolean };
  creditDollars: number;
  dollarsBilled: number;
  events: RentalEvent[];
  searchRows: { day: number; used: number };
}

/** The queue of a job type, which comes into being when it is first named. Without a type, the main queue. */
export function queueOfType(state: WorldState, type: string | undefined): Queue {
  if (type === undefined) return state.queue;
  state.typedQueues ??= new Map();
  const queue = state.typedQueues.get(type) ?? emptyQueue();
  state.typedQueues.set(type, queue);
  return queue;
}

export function queueOf(state: WorldState, rental: Rental): Queue {
  return queueOfType(state, rental.env.JOB_TYPE);
}
