import { z } from "zod";
import { parseJson } from "@/server/core/body";
import { counted, dollars } from "@/server/core/format";
import { type Briefing, type Observed, readBriefing } from "./briefing";
import { COMMAND_HELP, callsFor } from "./commands";
import type { Call, Chat, Turn } from "./turn";

const SCRIPTED = "I am the sandbox's scripted stand-in, not a real model: set OPENAI_MODEL to talk to one.";

const MAX_DIAGNOSES = 3;
const SHOWN_OFFERS = 3;

const OFFER_ROW = /^(\d+x [^|]+) \| ([\d.]+) /gm;

const finding = z.object({ vast_id: z.number(), finding: z.string(), summary: z.string() });
const plan = z.object({
  advice: z.array(
    z.object({
      kind: z.string(),
      vast_id: z.number().optional(),
      count: z.number().default(1),
      pool: z.string().optional(),
    }),
  ),
});

/** The agent's next turn. Unless `scaling` is `agent` it only looks, and leaves renting and healing to the planner. */
export function agentTurn(chat: Chat): Turn {
  const briefing = readBriefing(chat);
  if (!briefing) return conclude(SCRIPTED, false);
  const { observed, messages } = briefing;
  if (messages.length > 0) return answer(briefing);

  const mayScale =
    observed.scaling === "agent" && observed.autonomy !== "paused" && !observed.awaiting_approval;
  const { why: _, ...advice } = observed.planner ?? { why: "" };
  if (mayScale && Object.keys(advice).length > 0) return followAdvice(briefing);
  if (observed.workers_dead || observed.trouble.length > 0) return investigate(briefing);
  return conclude(describe(observed), isNews(briefing));
}

function answer({ observed, messages, results }: Briefing): Turn {
  const commands = messages.map(callsFor);
  const calls = commands.flatMap((steps) => steps.slice(results.length, results.length + 1));
  if (calls.length > 0) return { text: "", calls };

  const outcomes = results.flat().map(inWords);
  const parts =
    outcomes.length > 0 ? [...outcomes, SCRIPTED] : [describe(observed), `${SCRIPTED} ${COMMAND_HELP}`];
  return conclude(parts.join("\n\n"), false, results);
}

function investigate(briefing: Briefing): Turn {
  const { observed, results } = briefing;
  if (results.length === 0) {
    const text = observed.workers_dead
      ? `${counted(observed.pending ?? 0, "job waits", "jobs wait")} and no worker is alive. Looking at the fleet first.`
      : `Something needs a look: ${observed.trouble.join(", ")}.`;
    return {
      text,
      calls: [
        ["read_fleet", {}],
        ["read_plan", {}],
      ],
    };
  }

  const rows = (results[0]?.[0] ?? "").split("\n").map((row) => row.split(" | "));
  const suspects = rows.filter(
    ([, state = "", alive]) => /overdue/.test(state) || (state === "running" && alive === "false"),
  );
  if (results.length === 1 && suspects.length > 0) {
    const calls = suspects
      .slice(0, MAX_DIAGNOSES)
      .map(([id]): Call => ["diagnose_instance", { vast_id: Number(id) }]);
    return {
      text: "These should be working and are not. Diagnosing them before anything is given up.",
      calls,
    };
  }

  const starting = rows.filter(([, state]) =>
    /^(?:unconfirmed|loading|parameters|benchmark)$/.test(state ?? ""),
  );
  const findings = (results[1] ?? []).map(inWords);
  const outlook =
    findings.length > 0
      ? "The planner reboots or replaces what has failed, so I leave that to it."
      : observed.workers_dead && starting.length > 0
        ? `This is a cold start: ${counted(starting.length, "machine is", "machines are")} on the way, so I will not rent more.`
        : describe(observed);
  return conclude([...findings, outlook].join("\n\n"), findings.length > 0 || isNews(briefing));
}

function followAdvice({ observed, results }: Briefing): Turn {
  const reason = observed.planner?.why ?? "";
  if (results.length === 0)
    return { text: "I am scaling, so I check the planner's advice.", calls: [["read_plan", {}]] };

  const advice = plan.safeParse(parseJson(results[0]?.[0] ?? "")).data?.advice ?? [];
  const idsOf = (...kinds: string[]): number[] =>
    advice.flatMap((step) => (kinds.includes(step.kind) && step.vast_id) || []);
  const leaving = idsOf("stop", "destroy").slice(0, MAX_DIAGNOSES);
  const growth = advice.filter(({ kind }) => kind === "rent" || kind === "start");
  const pool = growth[0]?.pool;
  const count = growth.reduce((sum, step) => sum + (step.pool === pool ? step.count : 0), 0);
  const turns: Call[][] =
    count > 0
      ? [[["launch_instance", { count, pool, reason }]]]
      : [
          leaving.map((vast_id) => ["diagnose_instance", { vast_id }]),
          leaving.map((vast_id) => ["stop_instance", { vast_id, reason }]),
        ];
  const calls = turns[results.length - 1] ?? [];
  if (calls.length > 0) return { text: "", calls };
  return conclude([reason, ...(results.slice(1).at(-1) ?? []).map(inWords)].join("\n\n"), false, results);
}

function describe({ pending, running, instances, dollars_per_hour, stale, planner }: Observed): string {
  const queue =
    pending === null || stale
      ? "The latest reading is unknown or stale, so I change nothing."
      : `${counted(pending, "job waits", "jobs wait")} and ${counted(running ?? 0, "is", "are")} running.`;
  const states = Object.entries(instances).map(([state, count]) => `${count} ${state}`);
  const fleet =
    states.length > 0
      ? `Machines: ${states.join(", ")}, at ${dollars(dollars_per_hour)} an hour.`
      : "No machine is rented.";
  return [queue, fleet, planner && `The planner says: ${planner.why}`].filter(Boolean).join(" ");
}

function inWords(result: string): string {
  const found = finding.safeParse(parseJson(result)).data;
  if (found) return `Instance ${found.vast_id} is **${found.finding}**. ${found.summary}`;
  const offers = [...result.matchAll(OFFER_ROW)].slice(0, SHOWN_OFFERS);
  const lines = offers.map(([, gpu, price]) => `- ${gpu}, at ${dollars(Number(price))} an hour`);
  if (lines.length > 0) return `The best offers for each job done:\n${lines.join("\n")}`;
  return result.endsWith("\nNone.") ? "No offer is usable." : result.replace(/^\d{3} \w+: /, "");
}

function isNews({ triggers }: Briefing): boolean {
  return triggers.some((line) => /^(?:Event|Approval):/.test(line));
}

function conclude(text: string, changed: boolean, results: string[][] = []): Turn {
  const action = results.flat().some((result) => /^(?:202 |Kept as note|Note \d|Wake \d)/.test(result));
  return {
    text: `${text}\n<verdict>${JSON.stringify({ action, state_changed: changed || action })}</verdict>`,
  };
}
