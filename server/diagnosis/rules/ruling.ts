import { truncate } from "@/server/core/text";
import type { Finding } from "@/server/db/types";
import type { Line } from "../evidence/types";
import type { Cause } from "../signatures/define";

const MAX_LINES = 6;
const MAX_LINE_CHARACTERS = 300;

export interface Ruling extends Required<Cause> {
  finding: Finding;
  /** The lines of evidence, each as `source: text`. */
  lines: string[];
  /** The finding is `unknown`, and the model may be able to settle it from the evidence. */
  open: boolean;
}

export function ruling(finding: Finding, why: Cause, lines: Line[]): Ruling {
  // The same line may have come from several sources. Keep the latest distinct ones.
  const distinct = [...new Map(lines.map((line) => [line.text, line])).values()].slice(-MAX_LINES);
  return {
    finding,
    cause: why.cause,
    summary: why.summary,
    shared: why.shared ?? false,
    rebootHelps: why.rebootHelps ?? false,
    lines: distinct.map(({ source, text }) => truncate(`${source}: ${text}`, MAX_LINE_CHARACTERS)),
    open: false,
  };
}

/** Builds a ruling from a symptom. If a signature explains the symptom, the ruling takes the signature's cause. */
export function explained(
  finding: Finding,
  symptom: Cause,
  lines: Line[],
  match: (Cause & { lines: Line[] }) | undefined,
): Ruling {
  if (!match) return ruling(finding, symptom, lines);
  const summary = `${match.summary} ${symptom.summary}`;
  return ruling(finding, { ...match, summary }, [...match.lines, ...lines]);
}
