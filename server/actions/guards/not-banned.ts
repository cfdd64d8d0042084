import { type Case, causeOf, isAutomatic, type Objection, refuse } from "../case";

/**
 * Nobody rents on a banned host. A machine on one is started only by the operator, or once after stopping by itself.
 */
export function notBanned(subject: Case): Objection | null {
  const { request, offer, target, situation } = subject;
  const restarts = request.kind === "start" && isAutomatic(subject) && causeOf(subject) !== "unhealthy";
  const hostId = (restarts ? target?.instance.hostId : offer?.hostId) ?? null;
  if (hostId === null || !situation.bannedHostIds.has(hostId)) return null;
  return refuse(409, "host_banned", `Host ${hostId} is banned. The operator can lift the ban.`);
}
