import type { Call } from "./turn";

const REASON = "The operator asked for it.";

/** The phrases that the script understands, each with the tool calls to make, one in each turn. */
const COMMANDS: [RegExp, (...found: string[]) => Call[]][] = [
  [/^remember(?: that)?:? (.+)/i, (text) => [["remember", { text }]]],
  [/^forget (?:note )?(\d+)/i, (id) => [["forget", { id: Number(id) }]]],
  [
    /^wake(?: up| me)? in (\d+) ?(s|m)/i,
    (amount, unit) => {
      const in_seconds = Number(amount) * (unit.toLowerCase() === "m" ? 60 : 1);
      return [["schedule_wake", { in_seconds, reason: "The operator asked me to look again." }]];
    },
  ],
  [/^(?:rent|launch) (\d+)/i, (count) => [["launch_instance", { count: Number(count), reason: REASON }]]],
  [
    /^keep (\d+)/i,
    (count) => [["set_capacity", { min_instances: Number(count), minutes: 10, reason: REASON }]],
  ],
  [/^diagnose (?:instance )?(\d+)/i, (id) => [["diagnose_instance", { vast_id: Number(id) }]]],
  [
    /^(stop|reboot) (?:instance )?(\d+)/i,
    (verb, id) => [
      ["diagnose_instance", { vast_id: Number(id) }],
      [`${verb.toLowerCase()}_instance`, { vast_id: Number(id), reason: REASON }],
    ],
  ],
  [/\b(?:offers?|market|prices?)\b/i, () => [["read_offers", {}]]],
];

export const COMMAND_HELP =
  "Try `rent 2`, `keep 3`, `diagnose ID`, `stop ID`, `reboot ID`, `remember …` or `wake in 30 s`.";

/** Empty for a message that is no command. */
export function callsFor(message: string): Call[] {
  for (const [phrase, calls] of COMMANDS) {
    const found = phrase.exec(message.replace(/^please /i, ""));
    if (found) return calls(...found.slice(1));
  }
  return [];
}
