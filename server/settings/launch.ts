import { z } from "zod";
import type { Settings } from "./schema";

/**
 * The settings that a machine takes when it is rented, and keeps for life. The schema checks no limits, because a
 * stored launch must stay readable when they change.
 */
export const launchSchema = z.object({
  worker_image: z.string().nullable(),
  worker_onstart: z.string().nullable(),
  worker_command: z.string().nullable(),
  worker_ready_command: z.string().nullable(),
  worker_env: z.record(z.string(), z.string()),
  worker_vars: z.record(z.string(), z.string()),
  worker_disk_gb: z.number(),
});

export type Launch = Pick<Settings, keyof z.infer<typeof launchSchema>>;

/** Whether a change of one pool's settings makes its machines outdated, so that they are replaced. */
export function outdatesMachines(before: Launch, after: Launch): boolean {
  return after.worker_image !== null && !isSameLaunch(before, after);
}

export function isSameLaunch(one: Launch | null, other: Launch): boolean {
  return one !== null && spellLaunch(one) === spellLaunch(other);
}

/**
 * Gives the same text for any two launches that a machine could not tell apart. It holds secrets. Stored digests are
 * made from it, so a change to its form would replace every machine.
 */
export function spellLaunch(launch: Launch): string {
  const script = (text: string | null): string => withUnixLines(text ?? "").trim();
  const variables = Object.entries({ ...launch.worker_vars, ...launch.worker_env });
  return JSON.stringify([
    launch.worker_image,
    script(launch.worker_onstart),
    script(launch.worker_command),
    script(launch.worker_command && launch.worker_ready_command),
    variables.sort(([a], [b]) => (a < b ? -1 : 1)),
    launch.worker_disk_gb,
  ]);
}

export function withUnixLines(script: string): string {
  return script.replace(/\r\n?/g, "\n");
}
