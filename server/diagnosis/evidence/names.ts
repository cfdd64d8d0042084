import { isDeepStrictEqual } from "node:util";
import { DEFAULT_SETTINGS, type Settings } from "@/server/settings/schema";
import { isRunning } from "../probes/processes";
import type { RawEvidence } from "./types";

type Lists = Pick<Settings, "setup_processes" | "worker_processes">;

/**
 * Returns the default process names that this machine has run or logged since it started. Files under the default
 * `download_path` count as having shown them all.
 */
export function seenNames({ host, logs, settings }: RawEvidence, before: readonly string[]): string[] {
  const all = [...DEFAULT_SETTINGS.setup_processes, ...DEFAULT_SETTINGS.worker_processes];
  if (settings.download_path === DEFAULT_SETTINGS.download_path && host?.download?.bytes) return all;
  const texts = logs.flatMap(({ pieces }) => pieces.map(({ text }) => text));
  const isLogged = (names: string): boolean =>
    texts.some((text) => new RegExp(`\\b(?:${names.replaceAll(".", "\\.")})\\b`).test(text));
  return all.filter(
    (names) => before.includes(names) || isRunning(host?.processes ?? [], names) || isLogged(names),
  );
}

/**
 * Returns the process lists that apply to this machine. The default lists apply only once it has shown one of their
 * programs. A supervised machine needs no list, since its supervisor knows its worker.
 */
export function fittingLists({ instance, settings }: RawEvidence, seen: readonly string[]): Lists {
  const fitting = (key: keyof Lists, proof: readonly string[]): string[] => {
    const isGuess = isDeepStrictEqual(settings[key], DEFAULT_SETTINGS[key]) && proof.length === 0;
    return instance.supervised || isGuess ? [] : settings[key];
  };
  const workers = seen.filter((names) => DEFAULT_SETTINGS.worker_processes.includes(names));
  return {
    setup_processes: fitting("setup_processes", seen),
    worker_processes: fitting("worker_processes", workers),
  };
}
