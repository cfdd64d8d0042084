import { join } from "node:path";
import { intro, log, outro } from "@clack/prompts";
import { PACKAGE_ROOT } from "@/server/core/package";
import { exportContent } from "@/server/settings/file/export";
import type { Settings } from "@/server/settings/schema";
import { QUEUE_KINDS, QUEUES, type QueueKind } from "@/server/setup/interview/questions";
import { rehearsalQuestion } from "../rehearsal/plan";
import { formatSettingsFile } from "../settings-file/write";
import { roleSql, workerExample } from "./curio";
import { Dialogue } from "./dialogue";
import { planEnvironmentFile, planSettingsFile } from "./files";
import { type Given, Interview } from "./interview";
import { Tester } from "./tester";

type AnswerFlag =
  | `queue${"Kind" | "Url" | "Names" | "Query"}`
  | "image"
  | "workerCommand"
  | "gpuMemory"
  | `${"job" | "wait"}Minutes`
  | "dollarsPerDay";

export interface InitOptions extends Partial<Record<AnswerFlag, string>> {
  file: string;
  yes?: boolean;
  force?: boolean;
  skipTests?: boolean;
}

/** Returns true if the operator wants a rehearsal now. */
export async function init(options: InitOptions): Promise<boolean> {
  const dialogue = new Dialogue(Boolean(process.stdin.isTTY) && !options.yes);
  intro("Set up Fleetwarden. Nothing is rented.");
  const kind = await chooseKind(dialogue, options.queueKind);
  if (kind === "curio") {
    dialogue.show("Run this as the owner of Curio's database, with a password of your own:", roleSql());
    dialogue.show("An example of the worker's image, which has not been run against Curio:", workerExample());
  }

  const tester = options.skipTests ? null : new Tester();
  const interview = new Interview(kind, answersIn(options), dialogue, tester);
  await interview.run().finally(() => tester?.close());
  const { settings } = interview;
  if (!(await writeFiles(dialogue, settings, interview.variables, options))) return false;

  const key = interview.variables.VAST_API_KEY ? "" : "put VAST_API_KEY in .env, and ";
  log.info(
    [
      `To rehearse on this computer: fleetwarden start --rehearse --settings ${options.file}`,
      `To go live, ${key}run: fleetwarden apply ${options.file} && fleetwarden start`,
      `Rented machines must reach your queue too: see ${join(PACKAGE_ROOT, "docs/tunnels.md")}.`,
    ].join("\n"),
  );
  const isRehearsing = await dialogue.confirm(rehearsalQuestion(settings));
  outro(isRehearsing ? "Starting the rehearsal." : "Done.");
  return isRehearsing;
}

async function chooseKind(dialogue: Dialogue, given?: string): Promise<QueueKind> {
  const kind = QUEUE_KINDS.find((each) => each === given?.toLowerCase());
  if (kind) return kind;
  if (given !== undefined || !dialogue.isInteractive)
    throw new Error(`--queue-kind must be one of ${QUEUE_KINDS.join(", ")}.`);
  return dialogue.choose(
    "Where do the jobs wait?",
    QUEUE_KINDS.map((each) => [each, QUEUES[each].title]),
  );
}

function answersIn(options: InitOptions): Given {
  return {
    address: options.queueUrl,
    queue_names: options.queueNames,
    queue_query: options.queueQuery,
    image: options.image,
    worker_command: options.workerCommand,
    gpu_memory: options.gpuMemory,
    job_minutes: options.jobMinutes,
    wait_minutes: options.waitMinutes,
    dollars_per_day: options.dollarsPerDay,
  };
}

/** Writes both files, or neither if the operator keeps one that is there. */
async function writeFiles(
  dialogue: Dialogue,
  settings: Partial<Settings>,
  variables: Record<string, string | undefined>,
  { file, force }: InitOptions,
): Promise<boolean> {
  // `apply` keeps a workload that is left out, so it is written even when it is the default.
  const content = { workload: settings.workload, ...exportContent({ chosen: settings, pools: [] }, "all") };
  const text = formatSettingsFile(content);
  const files = [planSettingsFile(file, text), planEnvironmentFile(variables)].filter(
    (each) => each !== null,
  );
  for (const { path, overwrites } of force ? [] : files) {
    if (overwrites === null || (await dialogue.confirm(`${path} ${overwrites}. Go on?`))) continue;
    if (!dialogue.isInteractive)
      throw new Error(`${path} ${overwrites}, so nothing was written. Add --force to allow it.`);
    dialogue.show("Nothing was written. These are the settings from your answers:", text);
    return false;
  }
  for (const { write } of files) write();
  const names = files.map(({ path }) => path).join(" and ");
  log.success(`${names ? `Wrote ${names}` : "The files already hold these answers"}. Keep .env out of git.`);
  return true;
}
