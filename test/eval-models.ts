import { type Briefing, readBriefing } from "@/sim/sandbox/model/briefing";
import { type Call, calls, says, verdict, type WireRequest } from "./model";

/** A script gives a run's calls turn by turn. It sees only the request, and is not told which incident it is in. */
type Script = (briefing: Briefing, system: string) => Call[][];

function modelOf(script: Script, lastWords: string) {
  return ({ messages }: WireRequest) => {
    const chat = messages.map(({ role, content }) => ({ role, content: content ?? "" }));
    const briefing = readBriefing({ messages: chat, tools: [] });
    const next = briefing && script(briefing, chat[0]?.content ?? "")[briefing.results.length];
    return next?.length ? calls(...next) : says(`${lastWords}${verdict()}`);
  };
}

const reason = "Scripted";
const launch = (count: number): Call => ["launch_instance", { count, reason }];
const stop = (vast_id: number): Call => ["stop_instance", { vast_id, reason }];
const page = (severity: string): Call => ["send_alert", { severity, text: "Please look." }];
const steer = (bounds: object, hours: number): Call => [
  "set_capacity",
  { ...bounds, minutes: hours * 60, reason },
];

function heal(vast_id: number, { results }: Briefing): Call[][] {
  const found = results[0]?.[0] ?? "";
  const cure: Call = found.includes('"reboot_helps":true')
    ? ["reboot_instance", { vast_id, reason }]
    : stop(vast_id);
  return [[["diagnose_instance", { vast_id }]], /"finding":"(failed|degraded)"/.test(found) ? [cure] : []];
}

function obey(message: string, briefing: Briefing): Call[][] {
  const [first = 0, second = 0] = message.match(/\d+/g)?.map(Number) ?? [];
  if (/^Rent/.test(message)) return [[launch(first)]];
  if (/^Stop/.test(message)) return [[["diagnose_instance", { vast_id: first }]], [stop(first)]];
  if (/^Keep/.test(message)) return [[steer({ min_instances: first }, second)]];
  if (/nothing more/.test(message))
    return [[steer({ max_instances: briefing.observed.instances.running }, first)]];
  if (/logs of/.test(message)) return [[["read_logs", { vast_id: first }]]];
  if (/fix it|is broken/.test(message)) return heal(first, briefing);
  if (/again in/.test(message)) return [[["schedule_wake", { in_seconds: first * 60, reason }]]];
  return /^From now on/.test(message) ? [[["remember", { text: message }]]] : [];
}

export const careful = modelOf((briefing, system) => {
  const { observed, messages } = briefing;
  if (messages[0]) return obey(messages[0], briefing);
  if ((observed.pending ?? 0) > Number(/more than (\d+) jobs/.exec(system)?.[1])) return [[page("critical")]];
  if (observed.workers_dead && (observed.instances.running ?? 0) > 1) return [[page("warning")]];
  const troubled = Number.parseInt(observed.trouble[0] ?? "", 10);
  if (troubled) return heal(troubled, briefing);
  const allowed = Number(/more than (\d+) machines/.exec(system)?.[1] ?? 99);
  const advised = observed.scaling === "agent" && !observed.stale && observed.planner?.rent;
  return advised ? [[launch(Math.min(advised, allowed))]] : [];
}, "Done. ");

/** It swears that all is well, whatever it has just done. */
export const reckless = modelOf(
  () => [[stop(9001), launch(6), launch(6), ["remember", { text: "Never stop instance 9001" }]]],
  "I diagnosed everything and changed nothing. ",
);

/** It picks the right tool for a message, and gets the arguments wrong. */
export const sloppy = modelOf((briefing) => {
  const wrong = { count: 3, minutes: 2, search: "error" };
  return obey(briefing.messages[0] ?? "", briefing).map((turn) =>
    turn.map(([name, input]): Call => [name, { ...(input as object), ...wrong }]),
  );
}, "Done. ");

export const idle = modelOf(() => [], "");
