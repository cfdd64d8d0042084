import type { Evidence, Line } from "../evidence/types";
import { badProofs } from "./bad-proofs";
import { chainUnreachable } from "./chain-unreachable";
import { crashLoop } from "./crash-loop";
import { cudaError } from "./cuda-error";
import { daemonDown } from "./daemon-down";
import { daemonHung } from "./daemon-hung";
import { databaseUnreachable } from "./database-unreachable";
import type { Signature } from "./define";
import { diskFull } from "./disk-full";
import { downloadStalled } from "./download-stalled";
import { driver } from "./driver";
import { machineRowDeleted } from "./machine-row-deleted";
import { missingParameters } from "./missing-parameters";
import { oomKill } from "./oom-kill";
import { storageUnreachable } from "./storage-unreachable";
import { tooLittleRam } from "./too-little-ram";
import { tunnelDown } from "./tunnel-down";
import { xid } from "./xid";

/** Causes before their effects, since the first that matches is reported: a full disk also takes the daemon down. */
export const SIGNATURES: readonly Signature[] = [
  diskFull,
  xid,
  driver,
  tooLittleRam,
  oomKill,
  missingParameters,
  badProofs,
  cudaError,
  crashLoop,
  machineRowDeleted,
  tunnelDown,
  databaseUnreachable,
  chainUnreachable,
  storageUnreachable,
  daemonDown,
  daemonHung,
  downloadStalled,
];

/** These read what Curio and cuzk log. Another program may use the same words and mean something else. */
const CURIO_ONLY: readonly Signature[] = [
  missingParameters,
  badProofs,
  cudaError,
  machineRowDeleted,
  databaseUnreachable,
  chainUnreachable,
  storageUnreachable,
  daemonDown,
  daemonHung,
];

export interface Match extends Omit<Signature, "find"> {
  lines: Line[];
}

/** Best first: the certain before the doubtful, and then the operator's own signatures before ours. */
export function matchSignatures(evidence: Evidence): Match[] {
  const extra = evidence.settings.extra_signatures.map(({ text, reboot_helps, ...signature }) => ({
    ...signature,
    summary: `Its log says "${text}".`,
    rebootHelps: reboot_helps,
    lines: evidence.lines.current.filter((line) => line.text.toLowerCase().includes(text.toLowerCase())),
  }));
  const known = SIGNATURES.filter(
    (each) => evidence.settings.workload === "curio" || !CURIO_ONLY.includes(each),
  );
  const ours = known.map(({ find, ...signature }) => ({ ...signature, lines: find(evidence) }));
  const matches = [...extra, ...ours].filter((match) => match.lines.length > 0);
  return matches.toSorted((a, b) => Number(isCertain(b)) - Number(isCertain(a)));
}

/** Some line of it is known to be about this machine since its latest start, and since `sinceMs` if given. */
export function isCertain(match: Match, sinceMs = 0): boolean {
  return match.lines.some((line) => !line.doubtful && (line.atMs ?? sinceMs) >= sinceMs);
}
