import { minutesSince } from "@/server/core/clock";
import { duration } from "@/server/core/format";
import { isHalted, isStarting } from "@/server/fleet/lifecycle";
import { wasRestarted } from "../evidence/log-lines";
import type { Evidence, Line } from "../evidence/types";
import { type Verdict, verdict } from "./verdict";

const OFFLINE_MINUTES = 10;

/** vast.ai shows a start or a reboot about a minute late. */
const RESTART_MINUTES = 5;

const BAD_IMAGE = /pull access denied|manifest unknown|manifest for \S+ not found|invalid reference format/i;
const BAD_HOST = /OCI runtime (?:create|start) failed|unable to start instance/i;

/** What vast.ai's word alone settles. Null when the container runs, or is on its way. */
export function judgeContainer(evidence: Evidence): Verdict | null {
  const { status, message, minutes } = latestWord(evidence);
  const lines: Line[] = [
    { source: "vast.ai", text: [`status ${status}`, message].filter(Boolean).join(": ") },
  ];
  if (status === "running") return null;

  if (BAD_IMAGE.test(message)) {
    return verdict(
      "failed",
      { cause: "bad_image", summary: "The image cannot be pulled.", shared: true },
      lines,
    );
  }
  if (BAD_HOST.test(message)) {
    return verdict(
      "failed",
      { cause: "container_failed", summary: "The host cannot start the container." },
      lines,
    );
  }
  if (isHalted({ vastStatus: status })) {
    if (isRestarting(evidence)) return null;
    return verdict(
      "failed",
      { cause: "exited", summary: "It has stopped, and we did not ask it to." },
      lines,
    );
  }
  if (status === "offline" || status === "unknown") {
    const summary = `vast.ai has not heard from its host for ${duration(minutes)}.`;
    return verdict(
      minutes >= OFFLINE_MINUTES ? "failed" : "unknown",
      { cause: "host_offline", summary },
      lines,
    );
  }
  return null;
}

/** What vast.ai says now or, when it could not be asked, what the last listing said. */
function latestWord({ vast, instance, now }: Evidence): {
  status: string | null;
  message: string;
  minutes: number;
} {
  const status = vast ? vast.actualStatus : instance.vastStatus;
  const since = status === instance.vastStatus ? instance.vastStatusSince : null;
  // Time in which we could not look is not known to be time offline (rule 2).
  const until = vast ? now : (instance.listedAt ?? since);
  return {
    status,
    message: (vast ? vast.statusMessage : instance.statusMessage) ?? "",
    minutes: since && until ? Math.max(0, minutesSince(since, until)) : 0,
  };
}

function isRestarting({ instance, now }: Evidence): boolean {
  return (
    isStarting(instance) && wasRestarted(instance) && minutesSince(instance.bootedAt, now) < RESTART_MINUTES
  );
}
