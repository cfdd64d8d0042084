import { counted } from "@/server/core/format";
import type { Checkup } from "@/server/setup/readiness/run";

const WORDS = { pass: "ok", warn: "warn", fail: "FAIL", skip: "skip" };
const INDENT = " ".repeat(6);

export function formatCheckup(checkup: Checkup, serverUrl: string | null): string {
  const entries = checkup.checks.map(({ status, title, message, fix }) =>
    [WORDS[status].padEnd(INDENT.length) + title, message, ...(fix ? [`Fix: ${fix}`] : [])].join(
      `\n${INDENT}`,
    ),
  );
  // Without this, an operator who has just edited .env would wonder why nothing changed.
  const source =
    serverUrl && `These are the results of the server at ${serverUrl}, which reads .env when it starts.`;
  return [...entries, [summary(checkup), source].filter(Boolean).join("\n")].join("\n\n");
}

function summary({ checks, mode, rehearsal }: Checkup): string {
  const count = (wanted: string): number => checks.filter(({ status }) => status === wanted).length;
  const tally = `${counted(count("fail"), "failure")}, ${counted(count("warn"), "warning")}. Nothing was rented.`;
  return mode === "sandbox" ? `${rehearsal ? "Rehearsal" : "Sandbox"}: ${tally}` : tally;
}
