import type { HostFault, SshCondition } from "@/sim/hosts/condition";
import { floorShareAt } from "./floors";
import type { Random } from "./random";

export type HostDefect =
  /** Always offered, and every attempt to rent it is refused. */
  | "unrentable"
  /** The image pull never ends, and its message never changes. */
  | "stuck_loading"
  /** vast.ai shows it as loading, but has decided that it is to be stopped. */
  | "never_scheduled"
  /** Docker cannot start the container, and vast.ai says so. */
  | "container_fails"
  /** A fault that appears each time the container starts. */
  | HostFault;

/** A computer on the marketplace, with one GPU to let. */
export interface Host {
  id: number;
  gpuName: string;
  gpuRamGb: number;
  ramGb: number;
  /** Null in some real offers. */
  cpuCores: number | null;
  diskGb: number;
  cudaVersion: number;
  location: string | null;
  verified: boolean;
  reliability: number;
  /** Without the disk. */
  dollarsPerHour: number;
  /** Its lowest bid, as a share of `dollarsPerHour`. Half, if it is left out. */
  floorShare?: number;
  diskDollarsPerGbMonth: number;
  downloadDollarsPerGb: number;
  downloadMbitPerSecond: number;
  /** How many offers list its one GPU. */
  offers: number;
  contractEndsAtMs: number | null;
  /** Someone else rents its GPU. */
  taken: boolean;

  // The fields below are hidden from the product: no offer shows them.
  /** Multiplies the world's `jobsPerHour`. */
  speed: number;
  /** Multiplies the world's `startupMinutes`. */
  startupFactor: number;
  defect: HostDefect | null;
  ssh: SshCondition;
}

const FIRST_HOST_ID = 101;

const ORDINARY_HOST: Omit<Host, "id"> = {
  gpuName: "RTX 4090",
  gpuRamGb: 24.564,
  ramGb: 257,
  cpuCores: 64,
  diskGb: 900,
  cudaVersion: 13,
  location: "Texas, US",
  verified: true,
  reliability: 0.99,
  dollarsPerHour: 0.45,
  diskDollarsPerGbMonth: 0.144,
  downloadDollarsPerGb: 0.002,
  downloadMbitPerSecond: 900,
  offers: 1,
  contractEndsAtMs: null,
  taken: false,
  speed: 1,
  startupFactor: 1,
  defect: null,
  ssh: "ok",
};

const BUILDS: readonly Partial<Host>[] = [
  { gpuName: "RTX 5070 Ti", gpuRamGb: 16.303, ramGb: 257, dollarsPerHour: 0.38, speed: 0.95 },
  { gpuName: "RTX 4090", gpuRamGb: 24.564, ramGb: 257, dollarsPerHour: 0.46, speed: 1 },
  { gpuName: "RTX 4090", gpuRamGb: 24.564, ramGb: 386, dollarsPerHour: 0.54, speed: 1.2 },
  { gpuName: "RTX 5090", gpuRamGb: 32.607, ramGb: 515, dollarsPerHour: 0.68, speed: 1.35 },
];

/** One host in five is cheap for one of these reasons, each of which the default filter must catch. */
const SHORTCOMINGS: readonly Partial<Host>[] = [
  { cudaVersion: 12.4, dollarsPerHour: 0.3 },
  { gpuName: "RTX 3060", gpuRamGb: 12.288, dollarsPerHour: 0.12, speed: 0.3 },
  { cpuCores: null, dollarsPerHour: 0.31 },
  { ramGb: 128, dollarsPerHour: 0.26, speed: 0.35 },
  { verified: false, dollarsPerHour: 0.28 },
  { downloadMbitPerSecond: 60, dollarsPerHour: 0.29, startupFactor: 6 },
];

const LOCATIONS = ["Texas, US", "Quebec, CA", "Sweden, SE", "Poland, PL", ", TW", "Japan, JP", null];

export function makeHosts(wanted: number | Partial<Host>[], random: Random): Host[] {
  const traits =
    typeof wanted === "number" ? Array.from({ length: wanted }, (_, n) => drawTraits(n, random)) : wanted;
  return traits.map((own, index) => ({ id: FIRST_HOST_ID + index, ...ORDINARY_HOST, ...own }));
}

function drawTraits(index: number, random: Random): Partial<Host> {
  const build = random.pick(BUILDS);
  return {
    ...build,
    dollarsPerHour: Number(((build.dollarsPerHour ?? 0) * random.between(0.9, 1.2)).toFixed(3)),
    speed: (build.speed ?? 1) * random.between(0.9, 1.1),
    startupFactor: random.between(0.85, 1.15),
    cpuCores: random.pick([32, 48, 64, 96]),
    location: random.pick(LOCATIONS),
    reliability: Number(random.between(0.95, 0.999).toFixed(4)),
    downloadDollarsPerGb: random.pick([0, 0.001, 0.002, 0.004]),
    downloadMbitPerSecond: random.integer(600, 2_000),
    offers: random.chance(0.2) ? 2 : 1,
    // Steps of the golden ratio spread the floors evenly over a market of any size.
    floorShare: floorShareAt((index * 0.618) % 1),
    ...(index % 5 === 4 && SHORTCOMINGS[Math.floor(index / 5) % SHORTCOMINGS.length]),
  };
}

/** An offer's id is its host's with one more digit. */
export function offerIdsOf(host: Host): number[] {
  return Array.from({ length: host.offers }, (_, n) => host.id * 10 + n);
}

export function diskDollarsPerHour(host: Host, diskGb: number): number {
  return (host.diskDollarsPerGbMonth * diskGb) / 720;
}
