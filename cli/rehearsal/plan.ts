import { counted } from "@/server/core/format";
import { plainText } from "@/server/core/text";
import { SOURCES, type SourceVariable } from "@/server/demand/source";
import { withoutNulls } from "@/server/settings/file/content";
import { isMasked } from "@/server/settings/mask";
import { parsePatch } from "@/server/settings/parse";
import type { Settings } from "@/server/settings/schema";
import { confirm } from "../confirm";
import { readSource } from "../environment/read";
import type { Environment } from "../environment/variables";
import { readSettingsFile } from "../settings-file/read";

export interface RehearsalOptions {
  workerCommand?: string;
  settings?: string;
  queueKind?: string;
  queueNames?: string[];
  yes?: boolean;
}

export interface RehearsalPlan {
  settings: Partial<Settings>;
  /** Sentences on what the settings file asked for, and a rehearsal leaves out. */
  notes: string[];
}

/** A few machines that start in seconds, so that jobs are served within a minute. A settings file may change these. */
const QUICK = {
  autonomy: "auto",
  max_instances: 3,
  tick_seconds: 2,
  startup_minutes: 0.2,
  jobs_per_hour: 1_000,
  wait_target_minutes: 1,
  max_idle_minutes: 0.25,
  max_stopped_hours: 0,
  worker_download_gb: 0,
} satisfies Partial<Settings>;

/**
 * These override the settings file, whose values are meant for a rented host. An on-start script in
 * particular would change this computer's system as root.
 */
const FOR_THIS_COMPUTER = {
  worker_image: "rehearsal/this-computer:1",
  worker_onstart: null,
  offer_filter: "",
} satisfies Partial<Settings>;

/** Settles what will run, from the flags and the settings file, and gets the operator's consent to it. */
export async function planRehearsal(env: Environment, options: RehearsalOptions): Promise<RehearsalPlan> {
  const content =
    options.settings === undefined ? {} : readSettingsFile(options.settings, readSource()).content;
  const { pools = {}, worker_env = {}, ...topLevel } = content;
  const file = { ...topLevel, worker_env: withoutNulls(worker_env) };
  const flags = parsePatch({
    worker_command: options.workerCommand,
    queue_kind: options.queueKind,
    queue_names: options.queueNames,
  });
  // The top-level worker is not meant for the other pools' jobs, so no machine is started for them.
  const ignored_queues = [
    file.ignored_queues ?? [],
    ...Object.values(pools).map((pool) => pool.queue_names ?? []),
  ].flat();
  const settings = { ...QUICK, ...file, ...flags, ...FOR_THIS_COMPUTER, ignored_queues };
  const aboutPools = describeSkippedPools(Object.keys(pools));
  if (!settings.worker_command || isMasked("worker_command", settings.worker_command)) {
    throw new Error(
      `A rehearsal needs the command that runs your worker. Give --worker-command, or worker_command in a --settings file. ${aboutPools}`.trim(),
    );
  }
  if (!Object.keys(SOURCES).some((name) => env[name as SourceVariable])) {
    throw new Error(
      "A rehearsal serves your own queue. Set QUEUE_URL to its address, or another demand source.",
    );
  }
  if (!options.yes) await confirm(`${aboutPools}\n${rehearsalQuestion(settings)}`.trim());

  const skipped = Object.keys(FOR_THIS_COMPUTER).filter((key) => file[key as keyof Settings]);
  const notes = [skipped.length > 0 ? `A rehearsal skips ${skipped.join(", ")}.` : "", aboutPools];
  return { settings, notes: notes.filter(Boolean) };
}

function describeSkippedPools(names: string[]): string {
  if (names.length === 0) return "";
  const pools = plainText(`${names.length === 1 ? "pool" : "pools"} ${names.join(", ")}`);
  return `A rehearsal runs only the top-level worker, and leaves out the ${pools}. To rehearse a pool, give its --worker-command and --queue-names.`;
}

export function rehearsalQuestion(settings: Partial<Settings>): string {
  const { worker_command, worker_ready_command, worker_env, worker_vars, max_instances } = {
    ...QUICK,
    ...settings,
  };
  const variables = Object.keys({ ...worker_env, ...worker_vars });
  const lines = [
    `A rehearsal rents nothing. It runs up to ${counted(max_instances, "copy", "copies")} of this, as you, in ${process.cwd()}:`,
    `  ${worker_command}`,
    worker_ready_command && `and, to see whether one is ready:\n  ${worker_ready_command}`,
    variables.length > 0 && `with these variables set: ${variables.join(", ")}.`,
    "They take real jobs from your queue. One is sent TERM during a job, to see that it finishes it.",
    "Start the rehearsal?",
  ];
  return plainText(lines.filter(Boolean).join("\n"));
}
