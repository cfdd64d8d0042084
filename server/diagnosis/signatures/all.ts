import { workloadNamed } from "@/server/workloads/all";
import type { LogSignature, WorkloadName } from "@/server/workloads/types";
import type { Evidence, Line } from "../evidence/types";
import { crashLoop } from "./crash-loop";
import { logged, type Signature } from "./define";
import { diskFull } from "./disk-full";
import { downloadStalled } from "./download-stalled";
import { driver } from "./driver";
import { oomKill } from "./oom-kill";
import { tooLittleRam } from "./too-little-ram";
import { tunnelDown } from "./tunnel-down";
import { xid } from "./xid";

/** Causes before their effects, since the first that matches is reported: a full disk also takes the daemon down. */
export function signaturesOf(workload: WorkloadName): Signature[] {
  const { faults, forgotten, outages } = workloadNamed(workload).logs;
  return [
    diskFull,
    xid,
    driver,
    tooLittleRam,
    oomKill,
    ...faults.map(fromLog),
    crashLoop,
    ...forgotten.map(fromLog),
    tunnelDown,
    ...outages.map(fromLog),
    downloadStalled,
  ];
}

function fromLog({ pattern, ...signature }: LogSignature): Signature {
  return { ...signature, find: (evidence) => logged(evidence, pattern) };
}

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
  const known = signaturesOf(evidence.settings.workload);
  const ours = known.map(({ find, ...signature }) => ({ ...signature, lines: find(evidence) }));
  const matches = [...extra, ...ours].filter((match) => match.lines.length > 0);
  return matches.toSorted((a, b) => Number(isCertain(b)) - Number(isCertain(a)));
}

/** Whether a matching line is known to date from the machine's latest start, and from `sinceMs` on if given. */
export function isCertain(match: Match, sinceMs = 0): boolean {
  return match.lines.some((line) => !line.doubtful && (line.atMs ?? sinceMs) >= sinceMs);
}
