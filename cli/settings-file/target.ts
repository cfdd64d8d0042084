import type { Api } from "../connect";

/** Names the installation, so that an operator who forgot `FLEETWARDEN_URL` sees that it is the wrong one. */
export async function nameOf({ trpc, serverUrl, hasRun }: Api): Promise<string> {
  const { mode, rehearsal } = await trpc.system.health.query();
  const name = rehearsal ? "the rehearsal" : mode === "live" ? "the live installation" : "the sandbox";
  if (serverUrl) return `${name} at ${serverUrl}`;
  return `${name} on this machine${hasRun ? "" : ", which has never been started"}`;
}
