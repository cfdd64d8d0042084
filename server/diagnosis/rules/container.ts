import { minutesSince } from "@/server/core/clock";
import { duration } from "@/server/core/format";
import { isStarting } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { isReportedDead, willNeverStart } from "@/server/health/condition";
import { looksOutbid } from "@/server/instances/outbid";
import { providerStatus } from "@/server/providers/status";
import { wasRestarted } from "../evidence/log-lines";
import type { Evidence } from "../evidence/types";
import type { Cause } from "../signatures/define";
import { type Ruling, ruling } from "./ruling";

/** vast.ai shows a start or a reboot about a minute late. */
const RESTART_MINUTES = 5;

/** How long a host may keep retrying after a temporary error, such as a pull that timed out. */
const PASSING_MINUTES = 10;

/** Rules on vast.ai's status alone. Returns null when the container is running or still starting. */
export function ruleOnContainer(evidence: Evidence): Ruling | null {
  const { instance, saidAt } = latestWord(evidence);
  const { vastStatus, statusMessage } = instance;
  const { container, startError, badImage } = providerStatus(instance);
  if (container === "running") return null;
  const lines = [
    { source: "vast.ai", text: [`status ${vastStatus}`, statusMessage].filter(Boolean).join(": ") },
  ];
  const failed = (why: Cause): Ruling => ruling("failed", why, lines);

  if (container === "stopped" && isRestarting(evidence)) return null;
  if (looksOutbid({ before: evidence.instance, after: instance }, saidAt)) {
    const summary = "It seems to have been outbid, which is no fault of its host.";
    return ruling("unknown", { cause: "outbid", summary }, lines);
  }
  if (badImage) {
    return failed({ cause: "bad_image", summary: "The image cannot be pulled.", shared: true });
  }
  if (startError) {
    const why = { cause: "container_failed", summary: "The host cannot start the container." };
    const stoodMinutes = providerStatus(evidence.instance).startError
      ? minutesSince(instance.progressAt, saidAt)
      : 0;
    return startError === "passing" && stoodMinutes < PASSING_MINUTES ? null : failed(why);
  }
  if (willNeverStart(instance) && !isRestarting(evidence)) {
    const summary = "vast.ai means it to be stopped, although it is still loading, so it will never start.";
    return failed({ cause: "never_starts", summary });
  }
  if (container === "stopped")
    return failed({ cause: "exited", summary: "It has stopped, and we did not ask it to." });
  if (container !== "unreachable") return null;

  const minutes = Math.max(0, minutesSince(instance.vastStatusSince ?? saidAt, saidAt));
  const offline = {
    cause: "host_offline",
    summary: `vast.ai has not heard from its host for ${duration(minutes)}.`,
  };
  return isReportedDead(instance, saidAt) ? failed(offline) : ruling("unknown", offline, lines);
}

/** Our record with what vast.ai says now or, when it could not be asked, what the last listing said. */
function latestWord({ vast, instance, now }: Evidence): { instance: Instance; saidAt: Date } {
  // Time in which we could not ask does not count as time offline.
  if (!vast) return { instance, saidAt: instance.listedAt ?? instance.rentedAt };
  const said = {
    vastStatus: vast.vastStatus,
    vastStatusSince: vast.vastStatus === instance.vastStatus ? instance.vastStatusSince : now,
    intendedStatus: vast.intendedStatus,
    statusMessage: vast.statusMessage,
  };
  return { instance: { ...instance, ...said }, saidAt: now };
}

function isRestarting({ instance, now }: Evidence): boolean {
  return (
    isStarting(instance) && wasRestarted(instance) && minutesSince(instance.bootedAt, now) < RESTART_MINUTES
  );
}
