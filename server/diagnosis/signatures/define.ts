import { workloadNamed } from "@/server/workloads/all";
import type { LogKnowledge } from "@/server/workloads/types";
import type { Evidence, Line, LogLine } from "../evidence/types";

export interface Cause {
  /** A stable name, such as `oom_kill`. */
  cause: string;
  /** A sentence for the operator. */
  summary: string;
  /** The cause may lie outside the host: in the tunnel, the database, the chain, the storage or the image. */
  shared?: boolean;
  rebootHelps?: boolean;
}

/** The traces of one kind of failure. The rules decide whether a machine has failed; a signature says why. */
export interface Signature extends Cause {
  /** A start-up that shows this signature will never finish. */
  fatal?: boolean;
  /** This failure stops the heartbeat of a running worker, so it is the best explanation for a silence. */
  silences?: boolean;
  /** Returns the lines that show this failure, if any. */
  find(evidence: Evidence): Line[];
}

/** The workload's own log patterns for failures that any workload can have. */
export function ownWords({ settings }: Evidence): LogKnowledge["lines"] {
  return workloadNamed(settings.workload).logs.lines;
}

export function logged({ lines }: Evidence, pattern: RegExp | undefined): LogLine[] {
  return lines.current.filter((line) => pattern?.test(line.text));
}

/** Warnings that the worker survives. They can explain a failure, but never establish one. */
export function warned(evidence: Evidence, pattern: RegExp | undefined): LogLine[] {
  return logged(evidence, pattern).map((line) => ({ ...line, doubtful: true }));
}

/** The lines of a probe's output that match. */
export function printed(evidence: Evidence, source: "gpu" | "kernel", pattern: RegExp): Line[] {
  const lines = (evidence.host?.[source] ?? "").split("\n").filter((text) => pattern.test(text));
  return lines.map((text) => ({ source, text }));
}
