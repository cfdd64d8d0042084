import type { Banner } from "@/server/api/banner";
import { inFull } from "@/server/constraints/explanation";
import type { Config } from "@/server/core/config";
import { counted, dollars, duration } from "@/server/core/format";
import type { Overview } from "@/server/reports/overview";
import { oneLine } from "./billing-text";

export interface Status
  extends Overview,
    Pick<Config, "mode" | "rehearsal" | "runner">,
    Pick<Banner, "term_check"> {
  /** Null when no server runs here, and the figures are the last that were stored. */
  server_url: string | null;
  /** No server is running anywhere, and machines of ours may bill. The headline then names them. */
  unattended: boolean;
}

type Row = [label: string, text: string];

export function formatStatus(status: Status): string {
  const needs = status.needs.map(({ level, title, detail }) => `[${level}] ${title}. ${detail}`);
  const rows: Row[] = [
    ["Server", status.server_url ?? "not running here, so these are the last figures stored"],
    ["Mode", modeText(status)],
    ["Queue", queueText(status.demand)],
    ["Fleet", fleetText(status)],
    ["Cost", costText(status)],
    ...status.pools.flatMap((pool) => poolRows(pool, status.pools.length > 1)),
    ...(status.term_check ? [["On TERM", status.term_check.message] satisfies Row] : []),
    ["Needs you", needs[0] ?? "nothing"],
    ...needs.slice(1).map((need): Row => ["", need]),
  ];
  return [status.headline.text, "", ...rows.map(([label, text]) => label.padEnd(11) + oneLine(text))].join(
    "\n",
  );
}

function poolRows(
  { name, headline, plan, constraint }: Status["pools"][number],
  isOneOfMany: boolean,
): Row[] {
  const first: Row = isOneOfMany
    ? ["Pool", `${name}: ${headline.text}`]
    : ["Planner", plan?.summary ?? "has not run yet"];
  return constraint ? [first, ["Held back", inFull(constraint)]] : [first];
}

function modeText({ mode, rehearsal, autonomy, paused }: Status): string {
  const simulated = rehearsal
    ? "rehearsal (workers run on this computer; nothing is spent)"
    : "sandbox (simulated)";
  return `${mode === "live" ? "live" : simulated}, autonomy ${autonomy}${paused ? ", paused" : ""}`;
}

function queueText({
  pending,
  running,
  alive_workers,
  workers_dead,
  stale,
  error,
  observed_at,
}: Status["demand"]): string {
  if (pending === null) return `unknown${error ? `: ${error}` : ""}`;
  const counts = `${pending} waiting, ${running ?? "an unknown number"} running, ${counted(alive_workers ?? 0, "worker")} alive`;
  return `${counts}${workers_dead ? " (workers_dead)" : ""}${stale ? `; stale, last read at ${observed_at}` : ""}`;
}

function fleetText({ instances, unmanaged_instances }: Status): string {
  const ours = Object.entries(instances).map(([state, count]) => `${count} ${state}`);
  return `${ours.join(", ") || "no machines"}${unmanaged_instances ? `; ${unmanaged_instances} not managed` : ""}`;
}

function costText(status: Status): string {
  const { credit_dollars: credit, credit_hours: hours } = status;
  const rate = `${dollars(status.dollars_per_hour)} an hour (cap ${dollars(status.max_dollars_per_hour)})`;
  const left =
    credit === null ? "unknown" : `${dollars(credit)}${hours === null ? "" : ` (${duration(hours * 60)})`}`;
  return `${rate}, ${dollars(status.dollars_today)} today, credit ${left}`;
}
