import { describe, expect, it } from "vitest";
import { after, MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import { readSettings } from "@/server/settings/read";
import { addNote } from "@/server/tools/notes";
import { raiseTrigger } from "@/server/triggers/raise";
import { addWake, pendingWakes } from "@/server/triggers/wakes";
import { createAgentHarness } from "@/test/agent";
import { createHarness } from "@/test/harness";
import {
  type Call,
  calls,
  chatter,
  completion,
  latestResults,
  openingOf,
  refuses,
  requestTokens,
  says,
  verdict,
} from "@/test/model";
import { readConversation } from "./conversation/frame";
import { agentDueAt } from "./due";
import { agentHealth, agentIsScaling, watchAgent } from "./health";
import { cancelTrigger, pressButton, sendMessage } from "./inbox";
import { LEASE_MS } from "./lease";
import { editSnapshot, setObjectives } from "./memory";
import { pruneAgent } from "./prune";
import { resetAgent } from "./reset";
import { runAgent } from "./run";

const LAUNCH = calls(["launch_instance", { count: 1, reason: "More" }]);
const DOWN = refuses(503, "Overloaded");
const kindsOf = (run: { triggers: { kind: string }[] }) => run.triggers.map(({ kind }) => kind);

describe("triggers", () => {
  it("skips a scheduled run that has nothing to decide, without calling the model", async () => {
    const { h, model, runs } = await createAgentHarness();
    await h.run(15, 150);
    expect((await runs()).map((run) => [run.status, run.kept, run.tokens])).toEqual(
      Array(3).fill(["skipped", false, 0]),
    );
    expect(model.requests).toEqual([]);
  });

  it("never skips while workers are dead", async () => {
    const { h, model, runs } = await createAgentHarness({ settings: { worker_image: null } });
    h.world.addJobs(59);
    await h.run(20, 300);
    expect((await runs()).map((run) => run.status)).toEqual(Array(4).fill("done"));
    expect(openingOf(model.last)).toContain('"demand_queued":true,"workers_dead":true');
  });

  it("shows the model a new trouble once, and an edited snapshot", async () => {
    const { h, model, nextRun } = await createAgentHarness();
    const alert = {
      key: "k",
      kind: "low_credit",
      severity: "warning",
      title: "",
      detail: "",
      raisedAt: h.clock.now(),
    } as const;
    await h.db.alert.create({ data: alert });
    expect([(await nextRun()).status, (await nextRun()).status]).toEqual(["done", "skipped"]);
    expect(openingOf(model.last)).toContain('"trouble":["low_credit"]');

    await editSnapshot(h.ctx, "9001 is on loan.");
    expect([(await nextRun()).status, (await nextRun()).status]).toEqual(["done", "skipped"]);
    expect(model.last.messages[0]?.content).toContain("9001 is on loan.");
  });

  it("hears once, without waiting for the schedule, of dead workers, a cap and a failed instance", async () => {
    const { h, runs, busyFleet } = await createAgentHarness({ settings: { agent_interval_seconds: 86_400 } });
    const events = async () =>
      (await h.db.trigger.findMany({ where: { runId: { not: null } } })).map(({ key }) => key).sort();
    const [vastId] = await busyFleet(1);
    expect(await events()).toEqual(["cap_reached", "workers_dead"]);

    h.world.setFault(vastId as number, "killed");
    await h.runUntil(async () => (await events()).includes(`failed:${vastId}`), 60, 120);
    expect(await events()).toEqual(["cap_reached", `failed:${vastId}`, "workers_dead", "workers_dead"]);
    expect(new Set((await runs()).map((run) => run.status))).toEqual(new Set(["done"]));
  });

  it("waits for a burst to end, and serves all of it in one run", async () => {
    const { h, runs, nextRun } = await createAgentHarness();
    for (const key of ["a", "b", "a"]) {
      await raiseTrigger(h.ctx, { kind: "event", key, detail: `${key} at ${h.clock.now().getUTCSeconds()}` });
      h.clock.advance(6 * SECOND_MS);
      await runAgent(h.ctx, "embedded");
    }
    expect(await runs()).toEqual([]);
    const run = await nextRun();
    expect(run.triggers.map(({ detail }) => detail)).toEqual(["a at 12", "b at 6"]);
    expect(run.started_at).toMatch(/12:00:22/);
  });

  it("is not put off for ever by a steady stream", async () => {
    const { h, runs } = await createAgentHarness();
    for (let second = 0; second <= 30; second += 5) {
      await raiseTrigger(h.ctx, { kind: "event", key: "noise", detail: "Again" });
      await runAgent(h.ctx, "embedded");
      h.clock.advance(5 * SECOND_MS);
    }
    expect(await runs()).toHaveLength(1);
  });

  it("gives a trigger that comes during a run the next run, even with the same key", async () => {
    const { h, press, nextRun } = await createAgentHarness();
    const first = await press(async () => {
      await pressButton(h.ctx);
      return says(verdict());
    });
    const second = await nextRun();
    expect([kindsOf(first), kindsOf(second)]).toEqual([["button"], ["button"]]);
    expect(kindsOf(await nextRun())).toEqual(["schedule"]);
  });

  it("slows down an event that every run sets off again", async () => {
    const { h, model, nextRun } = await createAgentHarness({ settings: { agent_interval_seconds: 3_600 } });
    const echo = () => raiseTrigger(h.ctx, { kind: "event", key: "cap", detail: "A cap was reached." });
    model.otherwise = () => echo().then(() => says(verdict()));
    const end = after(h.clock.now(), 15 * MINUTE_MS);
    await echo();
    while (h.clock.now() < end) await nextRun();
    expect(model.requests.length).toBeLessThanOrEqual(6);
  });

  it("handles a wake once, when it is due, and lets a chain of wakes run no faster than the schedule", async () => {
    const { h, use, nextRun } = await createAgentHarness();
    await use(["schedule_wake", { in_seconds: 30, reason: "Look again" }]);
    const woken = await nextRun(calls(["schedule_wake", { in_seconds: 1, reason: "And again" }]));
    expect(woken.triggers).toMatchObject([{ kind: "wake", detail: "Look again" }]);
    expect(woken.started_at).toMatch(/12:00:3/);
    expect(await pendingWakes(h.ctx)).toMatchObject([
      { detail: "And again", dueAt: after(new Date(woken.started_at), 5 * MINUTE_MS) },
    ]);
  });

  it("runs no faster than the schedule when every wake sets several more", async () => {
    const { h, model, use, nextRun } = await createAgentHarness();
    const wakes = [20, 330, 410].map(
      (in_seconds): Call => ["schedule_wake", { in_seconds, reason: "Again" }],
    );
    await use(...wakes);
    model.otherwise = (request) => (latestResults(request).length > 0 ? says(verdict()) : calls(...wakes));
    const end = after(h.clock.now(), 40 * MINUTE_MS);
    let runs = 0;
    for (; h.clock.now() < end; runs++) await nextRun();
    // Allow the three wakes that the operator's run scheduled, and then one run in each interval.
    expect(runs).toBeLessThanOrEqual(3 + 8);
  });

  it("does not pretend to take back a message that a run is already answering", async () => {
    const { h, nextRun } = await createAgentHarness();
    const id = await sendMessage(h.ctx, "Rent twenty");
    let answer: unknown;
    await nextRun(async () => {
      answer = await cancelTrigger(h.ctx, id).catch((error) => error.code);
      return says(verdict());
    });
    expect(answer).toBe("already_taken");
    expect(await h.db.trigger.findMany()).toMatchObject([{ id, runId: 1 }]);
  });

  it("spreads more messages than fit over several runs, whole and in order", async () => {
    const { h, model, nextRun } = await createAgentHarness({ settings: { context_tokens: 8_000 } });
    const texts = [1, 2, 3, 4].map((n) => `${n} ${chatter(n, 2_000)}`.slice(0, 7_999).trim());
    for (const text of texts) await sendMessage(h.ctx, text);
    const heard: string[] = [];
    while (heard.length < texts.length) {
      const { triggers } = await nextRun();
      for (const { detail } of triggers) expect(openingOf(model.last)).toContain(detail);
      heard.push(...triggers.map(({ detail }) => detail));
    }
    expect(heard).toEqual(texts);
    expect(Math.max(...model.requests.map(requestTokens))).toBeLessThanOrEqual(8_000);
  });

  it("keeps to its schedule after the clock is set back", async () => {
    const { h, nextRun } = await createAgentHarness();
    await nextRun();
    h.process.clockErrorMs = -24 * 60 * MINUTE_MS;
    expect(await agentDueAt(h.ctx)).toEqual(h.ctx.clock.now());
  });
});

describe("verdicts and context", () => {
  it("keeps idle runs in the history and out of the context, and keeps those that matter", async () => {
    const { h, model, press, tell } = await createAgentHarness();
    await h.tick();
    expect(await press(says(`Idle. ${verdict()}`))).toMatchObject({
      kept: false,
      turns: [{ text: expect.stringContaining("Idle") }],
    });
    expect(await press(says("No verdict."))).toMatchObject({
      status: "done",
      kept: true,
      claimed_verdict: null,
    });
    expect(await tell("Hello", says(`Hi. ${verdict()}`))).toMatchObject({ kept: true });
    expect(await press(LAUNCH, says(`Denial. ${verdict()}`))).toMatchObject({
      kept: true,
      verdict: { action: true },
    });

    await press();
    const shown = model.last.messages
      .filter(({ role }) => role === "assistant")
      .map(({ content }) => content?.split(".")[0]);
    expect(shown).toEqual(["No verdict", "Hi", undefined, "Denial"]);
    expect(model.faults).toEqual([]);
  });

  it("keeps a run that sent an alert and denies it, but not one that only set a wake", async () => {
    const { press } = await createAgentHarness();
    expect(await press(calls(["send_alert", { severity: "critical", text: "Help" }]))).toMatchObject({
      kept: true,
      verdict: { action: true },
    });
    expect(await press(calls(["schedule_wake", { in_seconds: 900, reason: "Later" }]))).toMatchObject({
      kept: false,
    });
  });

  it.each([
    ["fails", DOWN],
    ["returns nothing", says("")],
  ])("fits a history larger than the window when the summariser %s", async (_, summariser) => {
    const { h, model, press, runs } = await createAgentHarness();
    for (let n = 1; n <= 8; n++) await press(says(`Report ${n}. ${chatter(n, 600)} ${verdict(false, true)}`));
    await h.set({ context_tokens: 5_000 });
    model.requests.length = 0;
    model.otherwise = (request) => (request.tools ? says(verdict()) : summariser.clone());

    expect(await press()).toMatchObject({ status: "done" });
    expect(model.requests.some((request) => !request.tools)).toBe(true);
    expect(Math.max(...model.requests.map(requestTokens))).toBeLessThanOrEqual(5_000);
    const shown = JSON.stringify(model.last.messages);
    expect(shown).toContain(`Report 8. ${chatter(8, 600)}`);
    expect(shown).not.toContain("summary of earlier runs");
    expect((await runs()).filter((run) => run.kept)).toHaveLength(8);
  });

  it("puts a summary in place of old runs, and books its tokens apart", async () => {
    const { h, model, press } = await createAgentHarness({ settings: { context_tokens: 5_000 } });
    model.otherwise = ({ tools }) =>
      says(tools ? `${chatter(1, 500)} ${verdict(false, true)}` : "It was talkative.");
    for (let n = 0; n < 5; n++) await press();
    expect(model.last.messages[1]).toMatchObject({
      role: "user",
      content: expect.stringContaining("It was talkative."),
    });
    expect((await h.db.modelUsage.findMany()).map(({ purpose }) => purpose).sort()).toEqual([
      "agent",
      "summary",
    ]);
  });

  it("ends a run that asks for the same large result again and again, with the objectives in every request", async () => {
    const { h, model, press } = await createAgentHarness({ settings: { context_tokens: 4_000 } });
    await setObjectives(h.ctx, "Never rent in Atlantis.");
    model.otherwise = ({ tools }) =>
      says(tools ? `${chatter(1, 400)} ${verdict(false, true)}` : "So far, so good.");
    for (let n = 0; n < 4; n++) await press();
    for (let id = 1; id <= 50; id++) h.world.addForeignInstance(`other-${id}`);
    await h.tick(30);
    model.requests.length = 0;
    model.otherwise = ({ tools }) => (tools ? calls(["read_fleet", {}]) : says("So far, so good."));

    expect(await press()).toMatchObject({
      status: "failed",
      error:
        "The run reached its limit, max_turns_per_run. Partial report: it had called read_fleet 12 times.",
    });
    expect(latestResults(model.last)[0]).toContain("[…cut]");
    expect(JSON.stringify(model.requests[0])).toContain("So far, so good.");
    for (const request of model.requests.filter(({ tools }) => tools)) {
      expect(requestTokens(request)).toBeLessThanOrEqual(4_000);
      expect(request.messages[0]?.content).toContain("Never rent in Atlantis.");
    }
    expect(model.faults).toEqual([]);
  });

  it("still answers at the smallest context, with its memory full", async () => {
    const { h, model, tell, nextRun } = await createAgentHarness({ settings: { context_tokens: 3_000 } });
    await setObjectives(h.ctx, `Be thrifty. ${"字".repeat(3_900)}`);
    await nextRun();
    for (let n = 0; n < 30; n++) await addNote(h.ctx, `${n} ${"🔥".repeat(190)}`);
    expect(await tell(`Hello ${"語".repeat(7_990)}`)).toMatchObject({ status: "done" });
    expect(JSON.stringify(model.last)).toMatch(/Be thrifty.*workers_dead.*Hello/);
    expect(requestTokens(model.last)).toBeLessThanOrEqual(3_000);
  });

  it("shrinks a request that overflows the server's window, twice at most", async () => {
    const { model, press } = await createAgentHarness();
    for (let n = 0; n < 6; n++) await press(says(`${chatter(n, 900)} ${verdict(false, true)}`));
    const overflow = refuses(400, "This model's maximum context length is 4096 tokens.");
    model.otherwise = (request) => (requestTokens(request) > 4_096 ? overflow.clone() : says(verdict()));
    expect(await press()).toMatchObject({ status: "done" });

    model.requests.length = 0;
    model.otherwise = overflow;
    expect(await press()).toMatchObject({
      status: "failed",
      error: expect.stringContaining("Lower context_tokens"),
    });
    expect(model.requests).toHaveLength(3);
  });
});

describe("limits", () => {
  const costly = () =>
    completion(
      { tool_calls: [{ function: { name: "read_demand" } }] },
      { usage: { prompt_tokens: 4_000, completion_tokens: 10 } },
    );

  it("ends a run at its token limit", async () => {
    const { model, press } = await createAgentHarness({ settings: { max_tokens_per_run: 10_000 } });
    model.otherwise = costly;
    expect(await press()).toMatchObject({
      tokens: 12_030,
      error: expect.stringContaining("max_tokens_per_run"),
    });
  });

  it("tells the next run of one that ended among its calls, in a form that strict servers take", async () => {
    const { model, press } = await createAgentHarness({ settings: { max_turns_per_run: 1 } });
    expect(await press(costly)).toMatchObject({ status: "failed" });
    expect(await press()).toMatchObject({ status: "done" });
    expect(model.last.messages.at(-1)?.content).toContain("[Run 1 ended early.");
  });

  it("ends a run at its time limit, without acting on a late reply", async () => {
    const { h, press } = await createAgentHarness({ settings: { max_seconds_per_run: 20 } });
    await h.tick();
    const run = await press(() => h.clock.sleep(30 * SECOND_MS).then(() => LAUNCH.clone()));
    expect(run).toMatchObject({ status: "failed", error: expect.stringContaining("max_seconds_per_run") });
    expect(await h.actions()).toEqual([]);
  });

  it("hears only the operator once the day's tokens are used up, until midnight", async () => {
    const { h, press, tell, nextRun } = await createAgentHarness({ settings: { max_tokens_per_day: 3_000 } });
    const event = () => raiseTrigger(h.ctx, { kind: "event", detail: "Something" }).then(() => nextRun());
    await press(costly);
    expect(await event()).toMatchObject({
      status: "failed",
      tokens: 0,
      error: expect.stringContaining("max_tokens_per_day"),
    });
    expect(await tell("Still there?")).toMatchObject({ status: "done" });
    h.clock.advance(12 * 60 * MINUTE_MS);
    expect(await event()).toMatchObject({ status: "done" });
  });
});

describe("one run at a time", () => {
  it("runs once when the timer, an event and a second process coincide", async () => {
    const { h, runs, model } = await createAgentHarness();
    const other = h.addReplica();
    await raiseTrigger(h.ctx, { kind: "event", detail: "Something" });
    h.clock.advance(5 * MINUTE_MS);
    await Promise.all([
      runAgent(h.ctx, "embedded"),
      runAgent(h.ctx, "inngest"),
      runAgent(other.ctx, "embedded"),
    ]);
    expect(await runs()).toMatchObject([{ triggers: [{ kind: "event" }, { kind: "schedule" }] }]);
    expect(model.requests).toHaveLength(1);
  });

  it("keeps its lease through a slow reply", async () => {
    const { h, press, runs } = await createAgentHarness();
    const other = h.addReplica();
    await press(async () => {
      await h.clock.sleep(3 * LEASE_MS);
      await runAgent(other.ctx, "embedded");
      return says(verdict());
    });
    expect(await runs()).toMatchObject([{ status: "done" }]);
  });

  it("fences out a run that was paused for longer than its lease", async () => {
    const { h, model, tell, runs } = await createAgentHarness();
    await h.tick();
    const other = h.addReplica();
    await tell("Rent one", () =>
      h.clock.during(async () => {
        h.clock.advance(LEASE_MS);
        await runAgent(other.ctx, "embedded");
        return LAUNCH.clone();
      }),
    );
    expect((await runs()).map((run) => run.status)).toEqual(["cancelled", "done"]);
    expect(openingOf(model.last)).toContain("Rent one");
    expect(await h.actions()).toEqual([]);
  });

  it("leaves a record that its successor can read, wherever it is killed", async () => {
    const { h, model, nextRun } = await createAgentHarness({ settings: { agent_interval_seconds: 86_400 } });
    model.otherwise = (request) =>
      latestResults(request).length > 0
        ? says(verdict())
        : calls(["remember", { text: "A" }], ["read_plan", {}]);
    for (let steps = 8; ; steps += 5) {
      const id = await sendMessage(h.ctx, `Killed after ${steps} steps`);
      h.clock.advance(2 * SECOND_MS);
      h.process.life.killAfter(steps);
      await h.work();
      const survived = !h.process.life.dead;
      await h.restart();
      const waiting = () => h.db.trigger.count({ where: { id, runId: null } });
      if (await waiting()) await nextRun();
      expect(await waiting()).toBe(0);
      if (survived) break;
    }
    expect(await h.db.agentRun.count({ where: { status: "cancelled" } })).toBeGreaterThan(3);
    expect(await h.db.agentRun.count({ where: { status: "running" } })).toBe(0);
    expect(JSON.stringify(model.requests)).toContain("Interrupted");
    expect(model.faults).toEqual([]);
  });
});

describe("reset", () => {
  it("archives the conversation, and keeps memory, approvals, wakes and the counter", async () => {
    const { h, model, tell, use, nextRun } = await createAgentHarness({ settings: { autonomy: "approve" } });
    await h.tick();
    await setObjectives(h.ctx, "Spend little.");
    await tell("An old remark");
    await use(["remember", { text: "Host 7 is slow." }], ["launch_instance", { count: 1, reason: "More" }]);
    await addWake(h.ctx, after(h.clock.now(), 60 * MINUTE_MS), "Later");

    await resetAgent(h.ctx, "operator");
    expect(await agentDueAt(h.ctx)).toEqual(h.clock.now());
    expect(await nextRun()).toMatchObject({ id: 3, status: "done", triggers: [{ kind: "reset" }] });
    expect(model.last.messages).toHaveLength(2);
    expect(model.last.messages[0]?.content).toMatch(
      /Spend little\.[\s\S]*Host 7 is slow\.[\s\S]*No instances/,
    );
    expect(await h.actions()).toMatchObject([{ status: "awaiting_approval" }]);
    expect(await pendingWakes(h.ctx)).toHaveLength(1);
  });

  it("lets the late reply of a cancelled run neither act nor return", async () => {
    const { h, model, press, nextRun } = await createAgentHarness();
    await h.tick();
    const late = calls(["launch_instance", { count: 1, reason: "Late" }], ["remember", { text: "Late" }]);
    const cancelled = await press(() => h.clock.during(() => resetAgent(h.ctx, "operator").then(() => late)));

    expect(cancelled).toMatchObject({ status: "cancelled", kept: false, turns: [] });
    expect(kindsOf(await nextRun())).toEqual(["button", "reset"]);
    expect(JSON.stringify(model.last)).not.toContain("Late");
    expect(await h.actions()).toEqual([]);
  });

  it("tells the next run what the cancelled one had already done about the message that it hands on", async () => {
    const { h, model, tell, press, nextRun } = await createAgentHarness();
    await h.tick();
    const reset = () => h.clock.during(() => resetAgent(h.ctx, "operator").then(() => says(verdict())));
    await tell("Rent one", LAUNCH, reset);
    await nextRun(reset);

    await nextRun();
    expect(openingOf(model.last)).toMatch(/Do not repeat what it did, 1 in all: Rent 1 .*\n.*Rent one/);
    await press();
    expect(openingOf(model.last)).not.toContain("Do not repeat");
  });

  it("stops a rental that was on its way to the gate", async () => {
    const { h, press } = await createAgentHarness();
    await h.tick();
    h.network.intercept("search", ({ forward }) =>
      h.clock.during(() => resetAgent(h.ctx, "operator").then(forward)),
    );
    expect(await press(LAUNCH)).toMatchObject({ status: "cancelled" });
    expect(h.network.callsTo("search")).toHaveLength(1);
    expect(await h.actions()).toEqual([]);
  });
});

describe("when the model is down or absent", () => {
  it("holds the operator's messages until it is back, and delivers them once, in order", async () => {
    const { h, model, tell, nextRun } = await createAgentHarness();
    model.otherwise = DOWN;
    expect(await tell("First")).toMatchObject({ status: "failed", kept: true });
    await nextRun();
    model.otherwise = says(verdict());
    expect((await tell("Second")).triggers.map(({ detail }) => detail)).toEqual(["First", "Second"]);
    expect(JSON.stringify(model.last).match(/First/g)).toHaveLength(1);
    expect(await h.db.trigger.count({ where: { runId: null } })).toBe(0);
  });

  it("hands scaling to the planner after two failed runs, says so, and takes it back", async () => {
    const { h, model, nextRun } = await createAgentHarness({ settings: { scaling: "agent" } });
    model.otherwise = DOWN;
    h.world.addJobs(200);
    await h.tick();
    await nextRun();
    await h.tick();
    expect(h.world.rentals).toEqual([]);

    await nextRun();
    await h.tick();
    expect(h.world.rentals.length).toBeGreaterThan(0);
    expect(await h.alerts()).toContainEqual(
      expect.objectContaining({ kind: "model_down", detail: expect.stringContaining("Overloaded") }),
    );

    model.otherwise = says(verdict());
    await nextRun();
    expect(await agentIsScaling(h.ctx, await readSettings(h.ctx))).toBe(true);
  });

  it("alerts at once when the model's account is empty, and keeps its key out of the record", async () => {
    const { h, press } = await createAgentHarness();
    h.ctx.secrets.add("sk-a-planted-key");
    const run = await press(refuses(429, "No quota for sk-a-planted-key", { code: "insufficient_quota" }));
    await watchAgent(h.ctx, await readSettings(h.ctx));
    expect(await h.alerts()).toMatchObject([
      { kind: "model_down", detail: expect.stringContaining("no credit") },
    ]);
    expect(run.error).toContain("No quota for [redacted]");
  });

  it("alerts when no run has finished in three intervals, and clears when one does", async () => {
    const { h, nextRun } = await createAgentHarness();
    const watch = async (minutes: number) => {
      h.clock.advance(minutes * MINUTE_MS);
      await watchAgent(h.ctx, await readSettings(h.ctx));
      return (await h.alerts()).filter((alert) => !alert.clearedAt).map((alert) => alert.kind);
    };
    // Time before the process began to watch does not count.
    expect([await watch(600), await watch(15), await watch(1)]).toEqual([[], [], ["agent_silent"]]);
    await nextRun();
    expect(await watch(0)).toEqual([]);
  });

  it("makes no run and leaves no trigger without a model, while the fleet is managed", async () => {
    const h = await createHarness({ settings: { scaling: "agent" } });
    h.world.addJobs(200);
    await h.run(10, 200);
    await runAgent(h.ctx, "embedded");
    const settings = await readSettings(h.ctx);

    expect(h.world.rentals.length).toBeGreaterThan(0);
    expect([await h.db.agentRun.count(), await h.db.trigger.count()]).toEqual([0, 0]);
    expect(await agentHealth(h.ctx, settings)).toMatchObject({ state: "off" });
    expect((await readConversation(h.ctx, settings)).messages).toEqual([]);
  });
});

it("prunes old runs, but neither those in the context nor a wake that waits", async () => {
  const { h, press, tell, nextRun, runs } = await createAgentHarness();
  await nextRun();
  await press();
  await tell("Kept");
  await addWake(h.ctx, h.clock.now(), "Waiting");
  const idsAfter = async (days: number) => {
    h.clock.advance(days * 24 * 60 * MINUTE_MS);
    await pruneAgent(h.ctx);
    return (await runs()).map(({ id }) => id);
  };
  expect([await idsAfter(6), await idsAfter(2), await idsAfter(90)]).toEqual([[1, 2, 3], [2, 3], [3]]);
  expect(await h.db.trigger.findMany()).toMatchObject([{ detail: "Waiting" }]);
});
