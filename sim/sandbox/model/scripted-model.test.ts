import { expect, it } from "vitest";
import { readCapacity } from "@/server/actions/capacity";
import { readHistory } from "@/server/agent/conversation/history";
import { readMemory } from "@/server/agent/memory";
import { checkToolCalling } from "@/server/llm/check";
import { TOOL_DEFINITIONS } from "@/server/tools/registry";
import { pendingWakes } from "@/server/triggers/wakes";
import { createAgentHarness } from "@/test/agent";
import type { HarnessOptions } from "@/test/harness";
import { says } from "@/test/model";
import { scriptedModel } from "./scripted-model";

const post = (body: string) =>
  scriptedModel(new Request("http://127.0.0.1/v1/chat/completions", { method: "POST", body }));

async function withScript(options?: HarnessOptions) {
  const agent = await createAgentHarness(options);
  agent.model.otherwise = (request) => post(JSON.stringify(request));
  return agent;
}

it("looks into dead workers, and leaves renting and healing to the planner", async () => {
  const { h, model, nextRun, press } = await withScript({ settings: { max_instances: 2 } });
  h.world.addJobs(500);
  await h.tick();
  const coldStart = await nextRun();
  expect(coldStart).toMatchObject({ status: "done", verdict: { action: false, state_changed: true } });
  expect(coldStart.turns.at(-1)?.text).toContain("cold start: 2 machines are on the way");

  await h.run(10, 300);
  await h.set({ paused: true });
  h.world.killWorkers();
  await h.run(20, 600);
  expect((await press()).turns.at(-1)?.text).toMatch(/Instance \d+ is \*\*failed/);
  expect((await h.actions()).filter(({ actor }) => actor === "agent")).toEqual([]);
  expect(JSON.stringify(await h.db.diagnosis.findMany())).toContain("scripted model agrees");
  expect(model.faults).toEqual([]);
});

it("serves the queue and releases the machines when the agent does the scaling", async () => {
  const { h } = await withScript({
    settings: { scaling: "agent", max_idle_minutes: 5, wait_target_minutes: 30, tick_seconds: 300 },
  });
  h.world.addJobs(30);
  await h.runUntil(() => h.world.jobsLeft === 0 && h.world.rentals.length === 0, 180, 300);
  const actions = await h.actions();
  expect(actions.map(({ kind }) => kind)).toEqual(expect.arrayContaining(["rent", "destroy"]));
  expect(new Set(actions.map(({ actor }) => actor))).toEqual(new Set(["agent"]));
});

it("says that it is scripted, follows simple commands, and summarises", async () => {
  const { h, tell } = await withScript({ settings: { context_tokens: 3_000 } });
  await h.tick();
  expect((await tell("How are things?")).turns[0]?.text).toMatch(
    /No machine is rented[\s\S]*scripted stand-in/,
  );
  for (const command of ["Remember that host 7 is slow", "wake in 10 min", "rent 1", "keep 2"])
    await tell(command);
  expect((await tell("show offers")).turns[1]?.text).toMatch(/^The best offers.*\n- 1x .*, at \$/);

  expect((await readMemory(h.ctx)).notes).toMatchObject([{ text: "host 7 is slow" }]);
  expect(await pendingWakes(h.ctx)).toHaveLength(1);
  expect(await readCapacity(h.ctx)).toMatchObject({ minInstances: 2 });
  expect(await h.instances()).toHaveLength(1);
  expect((await readHistory(h.ctx)).summary.text).toContain("How are things?");
});

it("passes the tool-calling check, which a model that only talks fails", async () => {
  const { h, model } = await withScript();
  await checkToolCalling(h.ctx, TOOL_DEFINITIONS);
  expect(model.last.messages.at(-1)).toMatchObject({ role: "tool", content: "pong" });
  expect(model.last.tools.map((tool) => tool.function.name)).toContain("stop_instance");

  model.otherwise = says("ping, fleet, done");
  await expect(checkToolCalling(h.ctx, TOOL_DEFINITIONS)).rejects.toThrow("did not call the test tool");
});

it("refuses what is not a chat request", async () => {
  expect([(await post("{")).status, (await post('{"messages":[]}')).status]).toEqual([400, 400]);
});
