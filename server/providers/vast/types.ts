import type { RegistryLogin } from "@/server/core/config";

export interface Offer {
  id: number;
  /** vast.ai's `machine_id`. */
  hostId: number;
  gpuName: string;
  gpuCount: number;
  ramGb: number;
  cpuCores: number;
  location: string | null;
  /** With the disk that was asked for. */
  dollarsPerHour: number;
  diskDollarsPerHour: number;
  downloadDollarsPerGb: number;
  downloadMbitPerSecond: number | null;
  /** From 0 to 1. */
  reliability: number | null;
  contractHoursLeft: number | null;
}

export interface SearchQuery {
  filter: string;
  diskGb: number;
  excludeHostIds: number[];
  /**
   * Samples the whole market and filters it here, so that `removed` shows what each clause costs. vast.ai does
   * not count what it drops itself. A search that finds nothing is followed by a survey without being asked.
   */
  survey?: boolean;
}

export interface SearchResult {
  offers: Offer[];
  /** The rows that vast.ai returned and we dropped, counted by the clause or defect that removed them. */
  removed: Record<string, number>;
}

export interface SshAddress {
  host: string;
  port: number;
}

/** A row of the instance list, without its secrets. Text in it is already plain and bounded. */
export interface VastInstance {
  id: number;
  label: string | null;
  hostId: number | null;
  image: string | null;
  actualStatus: string | null;
  intendedStatus: string | null;
  statusMessage: string | null;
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
  env: Record<string, string>;
  onstart: string;
}

/** One instance's total over the days asked for. vast.ai does not break it down by day. */
export interface Charge {
  vastId: number;
  label: string | null;
  dollars: number;
}

export type VastErrorCode =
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

export class VastError extends Error {
  constructor(
    readonly code: VastErrorCode,
    message: string,
    readonly retryAfterMs: number | null = null,
  ) {
    super(message);
  }
}

/** Runs after the wait for pacing, just before the request leaves. If it throws, nothing is sent, and its error is passed on. */
export type BeforeSend = () => Promise<void>;

/** Each method waits for its endpoint's turn and throws `VastError`. Calls that change anything are sent once. */
export interface VastClient {
  /** Also throws a `Problem` for a filter that cannot be read. */
  search(query: SearchQuery): Promise<SearchResult>;
  /** Returns the new instance's id whenever the reply names one. */
  create(request: CreateRequest, beforeSend: BeforeSend): Promise<number>;
  /** Every page or nothing. */
  list(): Promise<VastInstance[]>;
  /** Null when vast.ai does not know it. */
  show(vastId: number): Promise<VastInstance | null>;
  stop(vastId: number, beforeSend?: BeforeSend): Promise<void>;
  start(vastId: number, beforeSend?: BeforeSend): Promise<void>;
  reboot(vastId: number, beforeSend?: BeforeSend): Promise<void>;
  /** Resolves only on confirmation; "no such instance" is one. */
  destroy(vastId: number, beforeSend?: BeforeSend): Promise<void>;
  attachSshKey(vastId: number, publicKey: string): Promise<void>;
  logs(vastId: number): Promise<string>;
  creditDollars(): Promise<number>;
  /** For whole UTC days, from the day of `from` to that of `to`. */
  charges(from: Date, to: Date): Promise<Charge[]>;
}
