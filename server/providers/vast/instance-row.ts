import { z } from "zod";
import { firstRows } from "@/server/core/bounded";
import { SECOND_MS } from "@/server/core/clock";
import type { ProviderInstance, SshAddress } from "../types";
import { HOURS_PER_MONTH, id, MB_PER_GB, place, quantity, unknownUnless, words } from "./fields";
import { readStatus } from "./status";

const port = unknownUnless(
  z.union([z.number(), z.string().transform(Number)]).pipe(z.int().min(1).max(65_535)),
);
const hostName = unknownUnless(
  z
    .string()
    .trim()
    .regex(/^[\w.:-]{1,253}$/),
);

/** Epoch seconds, up to the year 5138. */
const time = unknownUnless(
  z
    .number()
    .positive()
    .max(1e11)
    .transform((seconds) => new Date(seconds * SECOND_MS)),
);

/** Of a rental's variables, which hold secrets, only our own whole numbers are kept. */
const ownNumbers = unknownUnless(
  z.array(z.array(z.string().catch(""))).transform((pairs) => {
    const own = pairs.filter(([name, value]) => /^FLEETWARDEN_\w{1,40}=\d{1,9}$/.test(`${name}=${value}`));
    return Object.fromEntries(own.slice(0, 20).map(([name, value]) => [String(name), Number(value)]));
  }),
);

/** Only these keys are read, which leaves `onstart`, `jupyter_token` and most of `extra_env` behind. */
export const instanceRowSchema = z.object({
  id,
  label: words(1_024),
  machine_id: unknownUnless(id),
  image_uuid: words(500),
  image_runtype: words(100),
  actual_status: words(40),
  intended_status: words(40),
  status_msg: words(4_000),
  gpu_name: words(100),
  num_gpus: unknownUnless(z.int32().min(0)),
  cpu_ram: quantity,
  cpu_cores: quantity,
  cpu_cores_effective: quantity,
  geolocation: place,
  gpu_util: quantity,
  gpu_temp: quantity,
  mem_usage: quantity,
  mem_limit: quantity,
  // A price of 0 is a missing one, and would hide the instance from the caps.
  dph_total: unknownUnless(z.number().positive()),
  is_bid: unknownUnless(z.boolean()),
  storage_total_cost: quantity,
  storage_cost: quantity,
  disk_space: quantity,
  start_date: time,
  end_date: time,
  ssh_host: hostName,
  ssh_port: port,
  public_ipaddr: hostName,
  extra_env: ownNumbers,
  ports: unknownUnless(z.object({ "22/tcp": firstRows(z.object({ HostPort: port }), 4) })),
});

type InstanceRow = z.infer<typeof instanceRowSchema>;

export function toInstance(row: InstanceRow, redact: (text: string) => string): ProviderInstance {
  const raw = {
    vastStatus: row.actual_status,
    intendedStatus: row.intended_status,
    statusMessage: row.status_msg && redact(row.status_msg),
  };
  // A missed sample reads as an idle GPU at 0 °C, and a stopped instance keeps its last sample for ever.
  const sampled = row.gpu_temp !== 0 && readStatus(raw).container !== "stopped";
  return {
    id: row.id,
    label: row.label,
    hostId: row.machine_id,
    image: row.image_uuid,
    ...raw,
    gpuName: row.gpu_name,
    gpuCount: row.num_gpus,
    ramGb: row.cpu_ram && row.cpu_ram / MB_PER_GB,
    cpuCores: row.cpu_cores_effective ?? row.cpu_cores,
    location: row.geolocation,
    gpuUtilPercent: sampled ? row.gpu_util : null,
    gpuTempCelsius: sampled ? row.gpu_temp : null,
    memoryUsedGb: row.mem_usage,
    memoryLimitGb: row.mem_limit,
    dollarsPerHour: row.dph_total,
    diskDollarsPerHour: row.storage_total_cost ?? diskDollarsPerHour(row),
    isBid: row.is_bid,
    createdAt: row.start_date,
    contractEndsAt: row.end_date,
    sshDirect: address(row.public_ipaddr, row.ports?.["22/tcp"][0]?.HostPort ?? null),
    sshProxy: address(row.ssh_host, proxyPort(row)),
    ...(Object.keys(row.extra_env ?? {}).length > 0 && { ownNumbers: row.extra_env ?? {} }),
  };
}

function diskDollarsPerHour({ storage_cost, disk_space }: InstanceRow): number | null {
  return storage_cost === null || disk_space === null ? null : (storage_cost * disk_space) / HOURS_PER_MONTH;
}

/** On an instance that runs Jupyter, as an adopted one may, the proxy takes SSH on the port after the listed one. */
function proxyPort({ ssh_port, image_runtype }: InstanceRow): number | null {
  return ssh_port !== null && image_runtype?.includes("jupyter") ? ssh_port + 1 : ssh_port;
}

function address(host: string | null, port: number | null): SshAddress | null {
  return host === null || port === null ? null : { host, port };
}
