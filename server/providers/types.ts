import { z } from "zod";
import type { RegistryLogin } from "@/server/core/config";

// A marketplace implements the two interfaces at the end of this file: `Provider` and `Dialect`.

export const offerSchema = z.object({
  id: z.number(),
  /** The physical machine. Several offers may share one. */
  hostId: z.number(),
  gpuName: z.string(),
  gpuCount: z.number(),
  ramGb: z.number(),
  cpuCores: z.number(),
  location: z.string().nullable(),
  /** With the disk that was asked for. */
  dollarsPerHour: z.number(),
  diskDollarsPerHour: z.number(),
  /** The lowest bid that it lists, without the disk. Absent if it lists none. */
  floorDollarsPerHour: z.number().optional(),
  downloadDollarsPerGb: z.number(),
  downloadMbitPerSecond: z.number().nullable(),
  /** From 0 to 1. */
  reliability: z.number().nullable(),
  contractHoursLeft: z.number().nullable(),
});

export type Offer = z.infer<typeof offerSchema>;

export interface SearchQuery {
  filter: string;
  diskGb: number;
  excludeHostIds: number[];
  /** Asks for the offers with the lowest floors, in place of those with the lowest prices on demand. */
  byFloor?: boolean;
  /**
   * Samples the whole market and filters it here, so that `removed` shows what each clause costs.
   * A search that finds nothing is followed by a survey without being asked.
   */
  survey?: boolean;
}

export interface SearchResult {
  offers: Offer[];
  /** The rows that the marketplace returned and we dropped, counted by the clause or defect that removed them. */
  removed: Record<string, number>;
}

/** The codes in `removed` for what is not a clause of the filter. */
export const REMOVED = {
  malformed: "incomplete_offer",
  disk: "disk_too_small",
  excluded: "host_excluded",
} as const;

export interface SshAddress {
  host: string;
  port: number;
}

/** The marketplace's own words for an instance, named as their columns are. Store and show them, but never compare them. */
export interface RawStatus {
  vastStatus: string | null;
  intendedStatus: string | null;
  statusMessage: string | null;
}

export type ContainerStatus =
  /** The marketplace has said nothing of it yet. */
  | "provisioning"
  /** Its image is being pulled, or its container is being made. */
  | "booting"
  | "running"
  /** Only its disk is left, whoever stopped it. */
  | "stopped"
  /** Its processes are suspended, and it still bills. */
  | "frozen"
  /** The marketplace does not hear from its host, which may still be at work. */
  | "unreachable"
  /** It is rebooting, or has a status that we do not know. */
  | "changing";

/** What a `RawStatus` means, in our words. */
export interface ProviderStatus {
  container: ContainerStatus;
  /** The marketplace means it to run, whether or not it does. */
  meantToRun: boolean;
  /** It is neither running nor stopped, and yet the marketplace means it to be stopped, so it will not come up. */
  abandoned: boolean;
  /** The host reports an error in starting the container. A `passing` one may clear at its next try. */
  startError: "lasting" | "passing" | null;
  /** The registry does not have the image, or refuses it to us. */
  badImage: boolean;
}

/** A row of the instance list, without its secrets. Text in it is already plain and bounded. */
export interface ProviderInstance extends RawStatus {
  id: number;
  label: string | null;
  hostId: number | null;
  image: string | null;
  gpuName: string | null;
  gpuCount: number | null;
  ramGb: number | null;
  cpuCores: number | null;
  location: string | null;
  /** Null for a missed sample. */
  gpuUtilPercent: number | null;
  gpuTempCelsius: number | null;
  memoryUsedGb: number | null;
  memoryLimitGb: number | null;
  /** The running price, even while it is stopped. */
  dollarsPerHour: number | null;
  diskDollarsPerHour: number | null;
  /** Whether another renter can take it. Null when the row does not say. */
  isBid: boolean | null;
  createdAt: Date | null;
  contractEndsAt: Date | null;
  sshDirect: SshAddress | null;
  sshProxy: SshAddress | null;
  /** Those of its variables that are ours and hold a whole number, if it has any. */
  ownNumbers?: Record<string, number>;
}

export interface CreateRequest {
  offerId: number;
  label: string;
  image: string;
  /** For a private image. */
  login?: RegistryLogin;
  diskGb: number;
  /** For the whole offer, without the disk. If it is left out, the rental is on demand. */
  bidDollarsPerHour?: number;
  env: Record<string, string>;
  onstart: string;
}

/** One instance's total over the days asked for. It is not broken down by day. */
export interface Charge {
  vastId: number;
  label: string | null;
  dollars: number;
}

export type ProviderErrorCode =
  | "key_refused"
  | "rate_limited"
  | "search_quota_exceeded"
  | "offer_unavailable"
  | "insufficient_credit"
  | "resources_unavailable"
  | "no_such_instance"
  /** Any other clear refusal. */
  | "rejected"
  /** A timeout, a dropped connection, a 5xx or an unreadable reply: the call may have taken effect. */
  | "unclear";

export class ProviderError extends Error {
  constructor(
    readonly code: ProviderErrorCode,
    message: string,
    readonly retryAfterMs: number | null = null,
  ) {
    super(message);
  }
}

/** Runs after the wait for pacing, just before the request leaves. If it throws, nothing is sent, and its error is passed on. */
export type BeforeSend = () => Promise<void>;

/** The calls to a marketplace. Each waits for its turn and throws `ProviderError`. Calls that change anything are sent once. */
export interface Provider {
  /** Also throws a `Problem` for a filter that cannot be read. */
  search(query: SearchQuery): Promise<SearchResult>;
  /** Returns the new instance's id whenever the reply names one. */
  create(request: CreateRequest, beforeSend: BeforeSend): Promise<number>;
  /** Lists every instance, or throws if any page cannot be read. */
  list(): Promise<ProviderInstance[]>;
  /** Null when the marketplace does not know it. */
  show(vastId: number): Promise<ProviderInstance | null>;
  stop(vastId: number, beforeSend?: BeforeSend): Promise<void>;
  start(vastId: number, beforeSend?: BeforeSend): Promise<void>;
  reboot(vastId: number, beforeSend?: BeforeSend): Promise<void>;
  /** Resolves only once the destroy is confirmed. "No such instance" counts as confirmation. */
  destroy(vastId: number, beforeSend?: BeforeSend): Promise<void>;
  attachSshKey(vastId: number, publicKey: string): Promise<void>;
  logs(vastId: number): Promise<string>;
  creditDollars(): Promise<number>;
  /** For whole UTC days, from the day of `from` to that of `to`. */
  charges(from: Date, to: Date): Promise<Charge[]>;
}

/** What a marketplace's words mean, and what it allows. Nothing here makes a call or needs a key. */
export interface Dialect {
  readStatus(raw: RawStatus): ProviderStatus;
  /** Throws a `Problem` that says why an offer filter cannot be read. */
  checkFilter(filter: string): void;
  filterAllowsPrice(filter: string, dollarsPerHour: number): boolean;
  /** The name by which an instance's container knows itself. */
  containerName(vastId: number): string;
  isContainerName(name: string): boolean;
  /** A rental's environment variables. */
  variables: {
    /** The one that holds the container's name. */
    containerName: string;
    /** Those that the marketplace sets, and that we rely on. */
    reserved: readonly string[];
    acceptsName(name: string): boolean;
    maxCharactersEach: number;
    maxCharactersInAll: number;
  };
  limits: {
    onstartCharacters: number;
    /** How many offers an account's searches may return in a UTC day. */
    offersPerDay: number;
    /** How many instances can be listed in the time that it takes to show one. */
    listedPerShow: number;
    /** How many logs can be fetched in ten seconds, with time to spare. */
    logsAtOnce: number;
  };
}
