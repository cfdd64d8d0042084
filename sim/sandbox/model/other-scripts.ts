import type { Chat, Turn } from "./turn";

const KEPT_LINES = 12;

export function doctorTurn({ messages }: Chat): Turn {
  return messages.at(-1)?.role === "tool"
    ? { text: "done" }
    : { text: "", calls: [["ping", { word: "fleet" }]] };
}

/** Agrees with the rules, since a script has nothing to add to them. */
export function diagnosticTurn({ messages }: Chat): Turn {
  const [, finding = "unknown", summary = ""] =
    /^Rules' finding: (\w+)\. ?(.*)$/m.exec(messages.at(-1)?.content ?? "") ?? [];
  const explanation = `The sandbox's scripted model agrees with the rules. ${summary}`.trim();
  return { text: JSON.stringify({ finding, explanation, quotes: [] }) };
}

/** Keeps the latest of the operator's messages, the decisions and the requests to the gate, word for word. */
export function summaryTurn({ messages }: Chat): Turn {
  const worthKeeping = /^(?:- (?:Operator's message|Approval):|Called (?:launch|stop|reboot)_instance).*/gm;
  const lines = (messages.at(-1)?.content.match(worthKeeping) ?? []).slice(-KEPT_LINES);
  return { text: lines.map((line) => line.slice(0, 160)).join("\n") || "Only routine checks so far." };
}
