export type OfferRow = Record<string, unknown>;

export interface FilterField {
  kind: "number" | "text" | "boolean" | "driver";
  /** From the CLI's unit to the API's. */
  scale?: number;
  /** Finds the value in a row that does not hold it under the field's own name. */
  read?: (row: OfferRow) => unknown;
  /** The field widens the search instead of describing an offer, so rows are not checked against it. */
  isSwitch?: true;
}

const number: FilterField = { kind: "number" };
const text: FilterField = { kind: "text" };
const boolean: FilterField = { kind: "boolean" };
const searchSwitch: FilterField = { kind: "boolean", isSwitch: true };
const gigabytes: FilterField = { kind: "number", scale: 1_000 };

/** What `vastai search offers` accepts, by the API's names. */
export const FILTER_FIELDS = new Map<string, FilterField>(
  Object.entries({
    bw_nvlink: number,
    cluster_id: number,
    compute_cap: number,
    cpu_arch: text,
    cpu_cores: number,
    cpu_cores_effective: number,
    cpu_ghz: number,
    cpu_ram: gigabytes,
    cuda_max_good: number,
    datacenter: { kind: "boolean", read: (row) => row.datacenter ?? row.hosting_type ?? false },
    direct_port_count: number,
    disk_bw: number,
    disk_space: number,
    dlperf: number,
    dlperf_per_dphtotal: number,
    dph_total: number,
    driver_version: { kind: "driver", read: (row) => row.driver_vers ?? driverNumber(row.driver_version) },
    duration: { kind: "number", scale: 86_400 },
    external: searchSwitch,
    flops_per_dphtotal: number,
    geolocation: { kind: "text", read: (row) => countryCode(row.geolocation) },
    gpu_arch: text,
    gpu_display_active: boolean,
    gpu_frac: number,
    gpu_max_power: number,
    gpu_max_temp: number,
    gpu_mem_bw: number,
    gpu_name: text,
    gpu_ram: gigabytes,
    gpu_total_ram: gigabytes,
    has_avx: boolean,
    host_id: number,
    id: number,
    inet_down: number,
    inet_down_cost: number,
    inet_up: number,
    inet_up_cost: number,
    machine_id: number,
    min_bid: number,
    mobo_name: text,
    num_gpus: number,
    pci_gen: number,
    pcie_bw: number,
    reliability: { kind: "number", read: (row) => row.reliability2 ?? row.reliability },
    rentable: boolean,
    rented: searchSwitch,
    static_ip: boolean,
    storage_cost: number,
    total_flops: number,
    ubuntu_version: { kind: "text", read: (row) => row.os_version },
    verification: text,
    verified: { kind: "boolean", read: (row) => (row.verification ? row.verification === "verified" : null) },
    vms_enabled: boolean,
  } satisfies Record<string, FilterField>),
);

export const FILTER_ALIASES = new Map([
  ["cuda_vers", "cuda_max_good"],
  ["display_active", "gpu_display_active"],
  ["dlperf_usd", "dlperf_per_dphtotal"],
  ["dph", "dph_total"],
  ["flops_usd", "flops_per_dphtotal"],
  ["reliability2", "reliability"],
]);

/** vast.ai compares drivers as numbers: 535.86.05 is 535086005. */
export function driverNumber(version: unknown): number | null {
  const parts = typeof version === "string" && /^(\d{1,3})(?:\.(\d{1,3}))?(?:\.(\d{1,3}))?$/.exec(version);
  return parts ? Number(parts[1]) * 1e6 + Number(parts[2] ?? 0) * 1e3 + Number(parts[3] ?? 0) : null;
}

/** Rows say "Texas, US" where filters say "US". */
function countryCode(location: unknown): string | null {
  return typeof location === "string" ? location.slice(location.lastIndexOf(",") + 1).trim() : null;
}
