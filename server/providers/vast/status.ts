import type { ContainerStatus, ProviderStatus, RawStatus } from "../types";

const CONTAINER_STATUSES = new Map<string | null, ContainerStatus>([
  [null, "provisioning"],
  ["created", "booting"],
  ["loading", "booting"],
  ["running", "running"],
  // An ordinary stopped instance reads `exited`, just as one that has crashed does.
  ["exited", "stopped"],
  ["stopped", "stopped"],
  ["frozen", "frozen"],
  ["offline", "unreachable"],
  ["unknown", "unreachable"],
]);

// The status message is free text, most of it from the host's Docker.
const START_ERROR = /OCI runtime create failed|^Error\b/i;
const PASSING = /timeout|timed out|toomanyrequests|connection (?:reset|refused)|unexpected EOF/i;
const BAD_IMAGE =
  /pull access denied|manifest unknown|manifest for \S+ not found|invalid reference format|unauthorized|: denied\b|no basic auth credentials/i;

/** The one place that says what `actual_status`, `intended_status` and `status_msg` mean. */
export function readStatus({ vastStatus, intendedStatus, statusMessage }: RawStatus): ProviderStatus {
  const container = CONTAINER_STATUSES.get(vastStatus) ?? "changing";
  return {
    container,
    meantToRun: intendedStatus === "running",
    abandoned: intendedStatus === "stopped" && container !== "running" && container !== "stopped",
    startError: startErrorIn(statusMessage ?? ""),
    badImage: BAD_IMAGE.test(statusMessage ?? ""),
  };
}

function startErrorIn(message: string): ProviderStatus["startError"] {
  if (!START_ERROR.test(message)) return null;
  return PASSING.test(message) ? "passing" : "lasting";
}
