import { sendMessage } from "@/server/agent/inbox";
import { setObjectives } from "@/server/agent/memory";
import { pruneAgent } from "@/server/agent/prune";
import { after, DAY_MS } from "@/server/core/clock";
import { createAgentHarness } from "./agent";
import {
  type Call,
  chatter,
  completion,
  refuses,
  requestTokens,
  says,
  toolCalls,
  verdict,
  type WireRequest,
} from "./model";

const DAYS = 30;
const OBJECTIVES = "Never rent in Atlantis.";
const TOOLS: Call[] = [
  ["read_fleet", {}],
  ["read_demand", {}],
  ["read_ledger", {}],
  ["stop_instance", '{"vast_id": 90'],
  ["no_such_tool", { text: "長い".repeat(200) }],
];

/**
 * A month in which every run reaches a model that talks at length, repeats its call ids and keeps everything.
 * The summariser fails in turn by an error, an empty reply and a cut-off one, and works on every seventh day.
 */
export async function simulateMonth(intervalMinutes: number, contextTokens: number) {
  const limits = {
    agent_interval_seconds: intervalMinutes * 60,
    context_tokens: contextTokens,
    max_tokens_per_day: 1e9,
  };
  const { h, model, nextRun } = await createAgentHarness({ settings: { ...limits, worker_image: null } });
  const seen = {
    runs: 0,
    failedRuns: 0,
    requests: 0,
    largestTokens: 0,
    withoutObjectives: 0,
    summaries: 0,
    failedSummaries: 0,
  };
  let day = 0;

  function summarise() {
    if (day % 7 === 6) return says(chatter(seen.summaries++, 3_000));
    const failures = [
      refuses(400, "Refused"),
      says(""),
      completion({ content: "Half" }, { finish_reason: "length" }),
    ];
    return failures[seen.failedSummaries++ % failures.length] as Response;
  }

  function talk(request: WireRequest) {
    const n = seen.requests;
    if (!request.messages[0]?.content?.includes(OBJECTIVES)) seen.withoutObjectives++;
    const content = `${n}: ${chatter(n, n % 11 === 0 ? 6_000 : 300)}`;
    if (request.messages.at(-1)?.role === "tool" && n % 4 > 0)
      return says(`${content} ${verdict(false, true)}`);
    return completion({
      content,
      reasoning_content: chatter(n, 100),
      tool_calls: toolCalls(...TOOLS.slice(n % TOOLS.length).slice(0, 3)),
    });
  }

  model.otherwise = (request) => {
    // A month of whole requests would not fit in memory.
    model.requests.length = h.network.calls.length = 0;
    seen.requests++;
    seen.largestTokens = Math.max(seen.largestTokens, requestTokens(request));
    return request.tools ? talk(request) : summarise();
  };

  // With jobs waiting and nothing to rent, the workers stay dead, so every run calls the model.
  h.world.addJobs(59);
  await h.tick(1);
  await setObjectives(h.ctx, OBJECTIVES);
  const start = h.clock.now();
  for (; day < DAYS; day++) {
    await sendMessage(h.ctx, chatter(day, 2_000).slice(0, 8_000));
    while (h.clock.now() < after(start, (day + 1) * DAY_MS)) {
      seen.runs++;
      if ((await nextRun()).status !== "done") seen.failedRuns++;
    }
    await pruneAgent(h.ctx);
  }
  return {
    ...seen,
    faults: model.faults,
    runsInContext: await h.db.agentRun.count({ where: { inContext: true } }),
  };
}
