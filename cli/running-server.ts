import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { hashToken } from "@/server/api/auth/tokens";
import type { Setup } from "./core";
import type { Environment } from "./environment/variables";
import { hasBeenLive, type Mode, modeFolder } from "./mode";
import type { ModeOptions } from "./options";

/** What a server leaves in its folder so that commands can find it. The token dies with the process. */
const noteSchema = z.object({ pid: z.number(), url: z.url(), token: z.string(), database: z.string() });

export type RunningServer = z.infer<typeof noteSchema>;

export function announceServer({ env, mode, closers }: Setup, url: string, token: string): void {
  const path = notePath(env, mode);
  const note: RunningServer = { pid: process.pid, url, token, database: databaseId(env) };
  writeFileSync(path, JSON.stringify(note), { mode: 0o600 });
  closers.add(() => {
    // Replicas may share the folder, and the last to start owns the note.
    if (readNote(path)?.token === token) rmSync(path, { force: true });
  });
}

/** Without a key either mode will do, since a service's key is seldom in the shell of whoever asks about it. */
export async function findRunningServer(
  env: Environment,
  options: ModeOptions,
): Promise<RunningServer | null> {
  const modes: Mode[] = options.sandbox ? ["sandbox"] : env.VAST_API_KEY ? ["live"] : ["live", "sandbox"];
  for (const mode of modes) {
    const note = readNote(notePath(env, mode));
    const isOtherDatabase = mode === "live" && env.DATABASE_URL && note?.database !== databaseId(env);
    if (note && !isOtherDatabase && (await answers(note))) return note;
  }
  return null;
}

/** Unless it is asked for, a rehearsal never answers for an installation that may have real machines. */
export async function findRehearsal(env: Environment, options: ModeOptions): Promise<RunningServer | null> {
  const note = options.sandbox ? null : readNote(notePath(env, "rehearsal"));
  if (note && (await answers(note))) return options.rehearse || !(await hasBeenLive(env)) ? note : null;
  if (options.rehearse)
    throw new Error("No rehearsal is running. `fleetwarden start --rehearse` starts one.");
  return null;
}

function notePath(env: Environment, mode: Mode): string {
  return join(modeFolder(env, mode), "server.json");
}

function databaseId(env: Environment): string {
  // Without the credentials, which a hash would not hide from someone who can guess.
  return hashToken(env.DATABASE_URL?.replace(/^.*@/, "") ?? "embedded");
}

function readNote(path: string): RunningServer | null {
  try {
    return noteSchema.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch {
    return null;
  }
}

/** A server that was killed leaves its note behind, and another program may have its port by now. */
async function answers({ url, token }: RunningServer): Promise<boolean> {
  const init = { headers: { authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(15_000) };
  try {
    const reply = await fetch(`${url}/api/session`, init);
    return z.object({ actor: z.literal("operator") }).safeParse(await reply.json()).success;
  } catch {
    return false;
  }
}
