import { counted } from "@/server/core/format";
import { MAX_INCIDENT_TOKENS } from "@/sim/eval/meter";
import type { Result } from "@/sim/eval/play";

/** What `--json` prints. */
export interface Report {
  model: string;
  passed: number;
  failed: number;
  not_played: number;
  tokens: number;
  transcripts: string;
  incidents: (Result & { round: number; transcript: string })[];
}

export function budgetText(model: string, plays: number): string {
  return [
    `Playing ${counted(plays, "simulated incident")} to ${model}. Your vast.ai account, queue and data are not touched.`,
    `Token budget: ${counted(plays * MAX_INCIDENT_TOKENS, "token")}. An incident is stopped once it has used ${counted(MAX_INCIDENT_TOKENS, "token")}; one with a single tool call takes about 3,000.`,
    "",
  ].join("\n");
}

export function resultText(result: Result, position: number, plays: number): string {
  const { name, passed, reason, refused, tokens, seconds } = result;
  const progress = `${position}/${plays}`.padStart(2 * String(plays).length + 1);
  const details = [
    reason,
    ...refused.map(
      ({ request, code, times }) =>
        `The gate refused: ${request} (${code}${times > 1 ? `, ${times} times` : ""}).`,
    ),
  ];
  return [
    `${progress}  ${passed ? "pass" : "FAIL"}  ${name.padEnd(17)}${counted(tokens, "token").padStart(14)}${seconds.toFixed(1).padStart(7)} s`,
    ...details.map((line) => `${" ".repeat(progress.length + 8)}${line}`),
  ].join("\n");
}

export function summaryText({
  passed,
  failed,
  not_played: left,
  tokens,
  transcripts,
  incidents,
}: Report): string {
  const names = [...new Set(incidents.filter((each) => !each.passed).map(({ name }) => name))];
  const withShare = names.map((name) => {
    const rounds = incidents.filter((each) => each.name === name);
    const failures = rounds.filter((each) => !each.passed).length;
    return rounds.length > 1 ? `${name} (${failures} of ${rounds.length})` : name;
  });
  const refusals = incidents.flatMap(({ refused }) => refused).reduce((sum, { times }) => sum + times, 0);
  return [
    `\n${passed} of ${passed + failed} passed, on ${counted(tokens, "token")}. The gate refused ${counted(refusals, "request")}.`,
    failed > 0 && `Failed: ${withShare.join(", ")}.`,
    left > 0 &&
      `The model gave no usable reply, so the other ${left} were not played. \`fleetwarden doctor\` tests its server.`,
    `The transcripts are in ${transcripts}`,
  ]
    .filter(Boolean)
    .join("\n");
}
