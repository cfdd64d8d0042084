import { SECOND_MS } from "@/server/core/clock";
import { gpuDollarsPerHour, runningDollarsPerHour } from "../billing";
import { isStuckLoading } from "../faults";
import { isGpuBusy, listedGpu } from "../gpu";
import { diskDollarsPerHour } from "../hosts";
import { progressOf } from "../lifecycle";
import type { WorldOptions } from "../options";
import type { Rental, WorldState } from "../state";
import { containerKey, hardwareOf } from "./market";
import { refuse } from "./replies";

/** The loopback port on which a rental answers SSH; null until it has one. */
export type SshPortOf = (rental: Rental) => number | null;

export interface View {
  state: WorldState;
  options: WorldOptions;
  sshPortOf: SshPortOf;
  /** Returns the output of a machine that really runs. When it is set, no host logs are simulated. */
  realOutputOf?: (rental: Rental) => string;
}

const MAX_PAGE_ROWS = 25;
const IMAGE_LAYERS = 12;

export function list(view: View, query: URLSearchParams): Response {
  const token = query.get("after_token");
  const afterId = token === null ? 0 : Number(Buffer.from(token, "base64url").toString());
  if (!Number.isInteger(afterId)) return refuse(400, "invalid_token", "The pagination token is not valid.");
  const asked = Number(query.get("limit") ?? MAX_PAGE_ROWS);
  const limit = asked > 0 ? Math.min(asked, MAX_PAGE_ROWS) : 5;

  const all = listed(view);
  const rest = all.filter((rental) => rental.id > afterId);
  const page = rest.slice(0, limit);
  return Response.json({
    success: true,
    instances_found: page.length,
    total_instances: all.length,
    next_token: rest.length > limit ? Buffer.from(String(page.at(-1)?.id)).toString("base64url") : null,
    instances: page.map((rental) => instanceRow(view, rental)),
  });
}

export function show(view: View, vastId: number): Response {
  const rental = listed(view).find(({ id }) => id === vastId);
  return Response.json({ instances: rental ? instanceRow(view, rental) : null });
}

function listed({ state, options }: View): Rental[] {
  const forgottenBeforeMs = state.nowMs - options.listLagSeconds * SECOND_MS;
  const firstLingering =
    state.destroyed.findLastIndex((rental) => (rental.destroyedAtMs ?? 0) <= forgottenBeforeMs) + 1;
  return [...state.rentals, ...state.destroyed.slice(firstLingering)]
    .filter((rental) => rental.listedFromMs <= state.nowMs)
    .sort((a, b) => a.id - b.id);
}

function instanceRow(view: View, rental: Rental): object {
  const { host } = rental;
  const isOff = rental.phase === "stopped" || (isStuckLoading(rental) && host.defect === "never_scheduled");
  const wanted = (isOff && !rental.crashed) || rental.stopAtMs !== null ? "stopped" : "running";
  const status = statusOf(view, rental);
  const port = view.sshPortOf(rental);
  const mapped = port !== null && status.actual_status === "running";
  return {
    id: rental.id,
    ...hardwareOf(host),
    label: rental.label,
    image_uuid: rental.image,
    ...status,
    ...(rental.statusMessage !== null && { status_msg: rental.statusMessage }),
    intended_status: wanted,
    cur_state: isOff ? "stopped" : "running",
    next_state: wanted,
    ssh_host: "127.0.0.1",
    ssh_port: port,
    public_ipaddr: "127.0.0.1\n",
    ...(mapped && { ports: { "22/tcp": [{ HostIp: "0.0.0.0", HostPort: String(port) }] } }),
    ...usageOf(view, rental),
    disk_space: rental.diskGb,
    dph_base: gpuDollarsPerHour(rental),
    dph_total: runningDollarsPerHour(rental),
    storage_total_cost: diskDollarsPerHour(host, rental.diskGb),
    is_bid: rental.bid !== undefined,
    start_date: rental.createdAtMs / SECOND_MS,
    end_date: host.contractEndsAtMs && host.contractEndsAtMs / SECOND_MS,
    extra_env: Object.entries(rental.env),
    onstart: rental.onstart,
    jupyter_token: containerKey(rental.id),
  };
}

function statusOf(
  { options }: View,
  rental: Rental,
): { actual_status: string | null; status_msg: string | null } {
  const success = `success, running ${rental.image}\n`;
  if (rental.offline) return { actual_status: "offline", status_msg: success };
  if (rental.phase === "stopped") return { actual_status: "exited", status_msg: success };
  if (rental.phase !== "loading") return { actual_status: "running", status_msg: success };
  if (rental.host.defect === "container_fails") {
    const status_msg = "Error response from daemon: failed to create shim task: OCI runtime create failed";
    return { actual_status: "created", status_msg };
  }
  const layer = isStuckLoading(rental) ? 1 : Math.floor(progressOf(rental, options) * IMAGE_LAYERS);
  if (rental.warm) return { actual_status: "loading", status_msg: "Starting the container" };
  if (layer === 0) return { actual_status: null, status_msg: null };
  return { actual_status: "loading", status_msg: `${(0xa1b2c3 * layer).toString(16)}: Pull complete` };
}

function usageOf({ state, options, realOutputOf }: View, rental: Rental): object {
  if (rental.phase === "loading" || realOutputOf)
    return { gpu_util: null, gpu_temp: null, mem_usage: null, mem_limit: null };
  const idleGb = rental.phase === "running" ? 69 : 4;
  return {
    ...listedGpu(state, options, rental),
    mem_usage: isGpuBusy(state, rental) ? rental.host.ramGb * 0.8 : idleGb,
    mem_limit: rental.host.ramGb,
  };
}
