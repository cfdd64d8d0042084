import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { hashToken } from "@/server/api/auth/tokens";
import { refuseIfLocked } from "@/server/db/directory-lock";
import type { Setup } from "./core";
import type { Environment } from "./environment/variables";
import { hasBeenLive, type Mode, modeFolder } from "./mode";
import type { ModeOptions } from "./options";

/**
 * The file that a server writes so that commands can find it. Its token works only while that server runs.
 */
const noteSchema = z.object({
  pid: z.number(),
  url: z.url(),
  token: z.string(),
  database: z.string(),
  sshKey: z.string().optional(),
});

export type RunningServer = z.infer<typeof noteSchema>;

export function announceServer(
  { env, mode, closers }: Setup,
  access: Pick<RunningServer, "url" | "token" | "sshKey">,
): void {
  const path = notePath(env, mode);
  const note: RunningServer = { ...access, pid: process.pid, database: databaseId(env) };
  writeFileSync(path, JSON.stringify(note), { mode: 0o600 });
  closers.add(() => {
    // Replicas may share the folder, so remove the file only if a later one has not overwritten it.
    if (readNote(path)?.token === note.token) rmSync(path, { force: true });
  });
}

/**
 * Finds the running server. With no API key set, both modes are tried, since a service's key is seldom in the
 * shell of the person who runs a command.
 */
export async function findRunningServer(
  env: Environment,
  options: ModeOptions,
): Promise<RunningServer | null> {
  for (const mode of usualModes(env, options)) {
    const server = await serverOf(env, mode);
    if (server) return server;
  }
  return null;
}

function usualModes(env: Environment, { sandbox }: ModeOptions): Mode[] {
  return sandbox ? ["sandbox"] : env.VAST_API_KEY ? ["live"] : ["live", "sandbox"];
}

/**
 * Finds the server that a command should ask. Throws `data_dir_locked` if there is none, but a process that may
 * become it holds its database.
 */
export async function findServer(env: Environment, options: ModeOptions): Promise<RunningServer | null> {
  const usual = options.rehearse ? null : await findRunningServer(env, options);
  if (usual) return usual;
  for (const mode of options.rehearse ? [] : usualModes(env, options))
    await refuseIfLocked(modeFolder(env, mode));
  return findRehearsal(env, options);
}

/** Finds a running rehearsal. If the installation has been live, it is used only with `--rehearse`. */
async function findRehearsal(env: Environment, options: ModeOptions): Promise<RunningServer | null> {
  const folder = modeFolder(env, "rehearsal");
  const isWanted = options.rehearse || (!options.sandbox && existsSync(folder) && !(await hasBeenLive(env)));
  if (!isWanted) return null;
  const rehearsal = await serverOf(env, "rehearsal");
  if (rehearsal) return rehearsal;
  await refuseIfLocked(folder);
  if (options.rehearse)
    throw new Error("No rehearsal is running. `fleetwarden start --rehearse` starts one.");
  return null;
}

/** The server that runs in this mode on this data directory, if one does. */
export async function serverOf(env: Environment, mode: Mode): Promise<RunningServer | null> {
  const note = readNote(notePath(env, mode));
  const isOtherDatabase = mode === "live" && env.DATABASE_URL && note?.database !== databaseId(env);
  return note && !isOtherDatabase && (await answers(note)) ? note : null;
}

function notePath(env: Environment, mode: Mode): string {
  return join(modeFolder(env, mode), "server.json");
}

function databaseId(env: Environment): string {
  // The credentials are left out, because a weak password could be guessed from its hash.
  return hashToken(env.DATABASE_URL?.replace(/^.*@/, "") ?? "embedded");
}

function readNote(path: string): RunningServer | null {
  try {
    return noteSchema.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch {
    return null;
  }
}

/**
 * Checks that the server is really there. A killed one leaves its file, and its port may have been reused.
 */
async function answers({ url, token }: RunningServer): Promise<boolean> {
  const init = { headers: { authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(15_000) };
  try {
    const reply = await fetch(`${url}/api/session`, init);
    return z.object({ actor: z.literal("operator") }).safeParse(await reply.json()).success;
  } catch {
    return false;
  }
}
