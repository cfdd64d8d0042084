import type { Evidence, Line, LogLine } from "../evidence/types";

export interface Cause {
  /** A stable name, such as `oom_kill`. */
  cause: string;
  /** A sentence for the operator. */
  summary: string;
  /** It may lie outside the host: in the tunnel, the database, the chain, the storage or the image (rule 7). */
  shared?: boolean;
  rebootHelps?: boolean;
}

/** The traces of one kind of failure. The rules decide whether a machine has failed; a signature says why. */
export interface Signature extends Cause {
  /** A start-up that shows it will never finish. */
  fatal?: boolean;
  /** The lines that show it, or none. */
  find(evidence: Evidence): Line[];
}

export function logged({ lines }: Evidence, pattern: RegExp): LogLine[] {
  return lines.current.filter((line) => pattern.test(line.text));
}

/** The lines of a probe's output that match. */
export function printed(evidence: Evidence, source: "gpu" | "kernel", pattern: RegExp): Line[] {
  const lines = (evidence.host?.[source] ?? "").split("\n").filter((text) => pattern.test(text));
  // The kernel's log is the whole host's, and goes back to before the rental.
  return lines.map((text) => ({ source, text, doubtful: source === "kernel" }));
}
