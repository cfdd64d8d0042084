import type { Context } from "@/server/context";
import { withDeadline, within } from "@/server/core/abort";
import { SECOND_MS } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import { plainText, truncate } from "@/server/core/text";
import type { Instance } from "@/server/db/types";
import { cleanLog, type Log } from "@/server/instances/logs";
import { parseSupervisorStatus } from "@/server/instances/supervisor";
import type { ProviderInstance } from "@/server/providers/types";
import type { Settings } from "@/server/settings/schema";
import type { CommandOutput, SshResult, SshVisit } from "@/server/ssh/types";
import { logCommand, probeCommands, SUPERVISOR_PROBES } from "../probes/commands";
import { parseDisks, parseDownload, parseLogFile, parseOomKills, parseProcesses } from "../probes/parse";
import type { HostReading } from "./types";

/** Includes the wait for a free session. */
const VISIT_TIMEOUT_MS = 45 * SECOND_MS;
const ATTACH_TIMEOUT_MS = 10 * SECOND_MS;
const KEY_ARRIVAL_MS = 2 * SECOND_MS;

export type HostVisit =
  | { ok: true; hostKey: string; reading: HostReading; statusBody: string | null }
  | { ok: false; error: string };

export async function probeHost(
  ctx: Context,
  instance: Instance,
  row: ProviderInstance,
  settings: Pick<Settings, "download_path" | "log_paths" | "status_port">,
): Promise<HostVisit> {
  const probes = probeCommands(settings);
  const logCommands = new Map(settings.log_paths.map((path) => [path, logCommand(path)]));
  if (instance.supervised) logCommands.set("worker", SUPERVISOR_PROBES.log);
  const commands = [
    ...logCommands.values(),
    ...(instance.supervised ? [SUPERVISOR_PROBES.status] : []),
    ...Object.values(probes).filter(Boolean),
  ];
  const visit = {
    addresses: [row.sshDirect, row.sshProxy].filter((address) => address !== null),
    hostKey: instance.sshHostKey,
    commands,
    statusPort: settings.status_port,
  };
  const result = await withDeadline(VISIT_TIMEOUT_MS, ctx.shutdown, (signal) =>
    visitWithKey(ctx, row, { ...visit, signal }),
  );
  if (!result.ok) return { ok: false, error: truncate(cleanLog(ctx, result.message), 500) };

  const output = (command: string): CommandOutput =>
    result.outputs[commands.indexOf(command)] ?? { text: "", complete: false };
  const text = (command: string): string => cleanLog(ctx, output(command).text);
  // Cut-off output is ignored, since part of a file list would make a download look smaller.
  const whole = (command: string): string => (output(command).complete ? text(command) : "");
  const reading = {
    processes: processesIn(ctx, output(probes.processes)),
    oomKills: parseOomKills(text(probes.memory)),
    disks: parseDisks(text(probes.disk)),
    download: parseDownload(whole(probes.download)),
    memory: text(probes.memory),
    gpu: text(probes.gpu),
    kernel: text(probes.kernel),
    logFiles: [...logCommands].flatMap(([source, command]) => logFile(ctx, source, output(command))),
    supervisor: parseSupervisorStatus(text(SUPERVISOR_PROBES.status)),
  };
  return { ok: true, hostKey: result.hostKey, reading, statusBody: result.statusBody };
}

/** Secrets are removed after parsing, so that a process is still seen when its whole command line is a secret. */
function processesIn(ctx: Context, { text, complete }: CommandOutput): HostReading["processes"] {
  const processes = complete ? parseProcesses(plainText(text)) : null;
  return processes?.map((process) => ({ ...process, name: cleanLog(ctx, process.name) })) ?? null;
}

function logFile(ctx: Context, path: string, output: CommandOutput): Log[] {
  const file = parseLogFile(output.text);
  return file ? [{ source: path, pieces: [{ ...file, text: cleanLog(ctx, file.text) }] }] : [];
}

/** vast.ai's hosts often lose a key or never get it, so a refused one is attached again and tried once more. */
async function visitWithKey(ctx: Context, row: ProviderInstance, visit: SshVisit): Promise<SshResult> {
  const first = await ctx.ssh.visit(visit);
  if (first.ok || first.failure !== "key_refused") return first;
  try {
    await within(ATTACH_TIMEOUT_MS, ctx.shutdown, ctx.provider.attachSshKey(row.id, ctx.ssh.publicKey));
    await ctx.clock.sleep(KEY_ARRIVAL_MS, ctx.shutdown);
  } catch (error) {
    return { ...first, message: `${first.message}; attaching it again failed: ${describeError(error)}` };
  }
  const second = await ctx.ssh.visit(visit);
  return second.ok ? second : { ...second, message: `${second.message}; the key has been attached again` };
}
