import type { AlertInput } from "@/server/alerts/raise";
import { counted } from "@/server/core/format";
import { isTunnelBroken } from "@/server/health/tunnel";
import { alert, listIds, type Standing } from "./standing";

export function tunnelAlerts({ tick: { settings, now }, instances }: Standing): AlertInput[] {
  const broken = instances.filter((each) => isTunnelBroken(each, settings, now));
  const [first] = broken;
  if (!first) return [];
  const isEverywhere = instances.every((each) => each.tunnelError !== null || each.state !== "running");
  return [
    alert(
      "tunnel_down",
      isEverywhere ? "critical" : "warning",
      `The tunnel is down on ${counted(broken.length, "machine")}`,
      `Instances ${listIds(broken)}. On ${first.vastId}, ${first.tunnelError}. It is tried again every few seconds.`,
    ),
  ];
}
