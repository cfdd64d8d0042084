import { describe, expect, it } from "vitest";
import { approve } from "@/server/actions/approvals";
import { SECOND_MS } from "@/server/core/clock";
import { readSettings } from "@/server/settings/read";
import { createAgentHarness } from "@/test/agent";
import {
  type Call,
  calls,
  chatter,
  completion,
  latestResults,
  openingOf,
  type Reply,
  refuses,
  requestTokens,
  says,
  verdict,
  type WireRequest,
} from "@/test/model";
import { watchAgent } from "./health";
import { sendMessage, takeBackAll } from "./inbox";
import { machinesOrdered } from "./repeats";
import { resetAgent } from "./reset";
import { agentStatus } from "./status";

const RENT_TWO = calls(["launch_instance", { count: 2, reason: "Asked" }]);
const ANSWER = says(`Done. ${verdict()}`);
const BAD = refuses(400, "No");
const textsOf = (run: { triggers: { detail: string }[] }) => run.triggers.map(({ detail }) => detail);

describe("no message is lost", () => {
  it("keeps a message through every kind of failure, a reset and a restart, and rents once", async () => {
    const { h, model, tell, nextRun } = await createAgentHarness({ settings: { max_seconds_per_run: 20 } });
    await h.tick();
    const first = await tell("Rent 2", RENT_TWO, BAD);
    const failures: Reply[] = [
      refuses(404, "No such model"),
      says(""),
      completion({ content: "I have ren" }, { finish_reason: "length" }),
      () => h.clock.sleep(30 * SECOND_MS).then(() => ANSWER.clone()),
    ];
    const starts = [first.finished_at];
    for (const failure of failures) {
      model.otherwise = failure;
      const run = await nextRun();
      expect(run).toMatchObject({ status: "failed", triggers: [{ detail: "Rent 2", author: "operator" }] });
      starts.push(run.started_at);
    }
    const gaps = starts.slice(1).map((at, n) => (Date.parse(at ?? "") - Date.parse(starts[n] ?? "")) / 1_000);
    expect(gaps.map((gap) => Math.floor(gap / 10) * 10)).toEqual([10, 20, 40, 80]);

    await resetAgent(h.ctx, "operator");
    await h.restart();
    expect((await agentStatus(h.ctx)).waiting_messages).toMatchObject([
      { text: "Rent 2", failures: 5, already_done: Array(2).fill(expect.stringContaining("Rent")) },
    ]);
    expect(await nextRun(RENT_TWO, ANSWER)).toMatchObject({
      status: "done",
      triggers: [{ detail: "Rent 2" }],
    });
    expect(openingOf(model.last)).toContain("Do not repeat what it did, 2 in all");
    expect(latestResults(model.last)[0]).toMatch(/^409 already_done/);
    expect(await h.instances()).toHaveLength(2);
    expect((await agentStatus(h.ctx)).waiting_messages).toEqual([]);
  });

  it.each([400, 500])(
    "alerts about a message that always gets %i, and answers later ones",
    async (status) => {
      const { h, model, tell, nextRun } = await createAgentHarness();
      const refuse = (request: WireRequest) =>
        JSON.stringify(request).includes("Poison") ? refuses(status, "No") : ANSWER.clone();
      model.otherwise = refuse;
      await tell("Poison\npill, Poison");
      await tell("Never mind");
      expect(await nextRun()).toMatchObject({ status: "done", triggers: [{ detail: "Never mind" }] });
      expect(await nextRun()).toMatchObject({ status: "failed" });
      await watchAgent(h.ctx, await readSettings(h.ctx));
      expect(await h.alerts()).toMatchObject([{ kind: "message_unanswered", clearedAt: null }]);
      expect(textsOf(await tell("Hello"))).toEqual(["Hello"]);

      await nextRun(ANSWER);
      expect(openingOf(model.last)).toMatch(/outrank it: "Hello", "Never mind"\n.*Poison/);
      await watchAgent(h.ctx, await readSettings(h.ctx));
      expect(await h.alerts()).toMatchObject([{ clearedAt: expect.any(Date) }]);
    },
  );

  it("tells the operator when the model meets a message with nothing but its verdict", async () => {
    const { h, tell } = await createAgentHarness();
    await tell("Hello", says(`好 ${verdict()}`));
    await tell("Note this", calls(["remember", { text: "This" }]), says(verdict()));
    expect(await h.alerts()).toEqual([]);
    await tell("Stop renting tonight", says('```json\n{"action": true, "state_changed": false}\n```'));
    expect(await h.alerts()).toMatchObject([
      { kind: "message_ignored", detail: expect.stringContaining("Stop renting tonight") },
    ]);
    expect((await tell("Hello")).observation).not.toContain("message_ignored");
  });

  it("keeps the order of several people's messages through an outage", async () => {
    const { h, model, nextRun } = await createAgentHarness();
    model.otherwise = refuses(404, "No such model");
    await sendMessage(h.ctx, "First", "operator:ann");
    await sendMessage(h.ctx, "Second", "operator:bo");
    for (let n = 0; n < 4; n++) expect(textsOf(await nextRun())).toEqual(["First"]);
    model.otherwise = ANSWER;
    expect([textsOf(await nextRun()), textsOf(await nextRun())]).toEqual([["First"], ["Second"]]);
  });
});

describe("a retry finishes the work, and repeats none of it", () => {
  const RENT_ONE: Call = ["launch_instance", { count: 1, reason: "Asked" }];
  const wake = (in_seconds: number): Call => ["schedule_wake", { in_seconds, reason: "Rent 2" }];

  it("rents the rest of the number that was named, and no more", async () => {
    const { h, model, tell, nextRun } = await createAgentHarness();
    await h.tick();
    await tell("Rent 2 machines", calls(RENT_ONE), BAD);
    await nextRun(calls(["launch_instance", { count: 2, reason: "Asked" }], RENT_ONE, RENT_ONE), ANSWER);
    expect(latestResults(model.last)).toEqual([
      expect.stringMatching(/^409 already_done.*only the other 1/),
      expect.stringMatching(/^202 admitted/),
      expect.stringMatching(/^409 already_done.*Tell the operator/),
    ]);
    expect(await h.instances()).toHaveLength(2);
  });

  it.each([
    ["Rent 2", 2],
    ["Please launch Two more machines for 3 hours.", 2],
    ["rent 3, thanks", 3],
    ["Rent 8 GPUs", 0],
    ["Rent 4090s", 0],
    ["Rent 1.5 TB of disk", 0],
    ["Rent a machine for 3 hours", 0],
    ["Don't rent 5. Rent 1.", 0],
  ])("reads %j as an order for %i", (text, machines) => expect(machinesOrdered(text)).toBe(machines));

  it("does not set the same wake twice, since each would rent", async () => {
    const { h, model, tell, nextRun } = await createAgentHarness();
    await tell("Rent 2 in an hour, and 2 in two hours", calls(wake(3_600)), BAD);
    h.clock.advance(600 * SECOND_MS);
    await h.db.trigger.updateMany({ where: { kind: "message" }, data: { dueAt: h.clock.now() } });
    await nextRun(calls(wake(3_600), wake(3_000), wake(6_600)), ANSWER);
    expect(latestResults(model.last).map((result) => result.slice(0, 4))).toEqual(["409 ", "409 ", "Wake"]);
  });

  it("rents once for a wake whose run was cancelled, and binds no new message by it", async () => {
    const { h, model, tell, nextRun } = await createAgentHarness({ settings: { max_instances: 8 } });
    await h.tick();
    await tell("Rent 2 in a minute", calls(wake(60)));
    const reset = () => h.clock.during(() => resetAgent(h.ctx, "operator").then(() => ANSWER.clone()));
    expect(await nextRun(RENT_TWO, reset)).toMatchObject({ status: "cancelled" });
    await tell("And one more", calls(RENT_ONE));
    expect(textsOf(await nextRun(RENT_TWO))).toEqual(["Rent 2"]);
    expect(latestResults(model.last)[0]).toMatch(/^409 already_done/);
    expect(await h.instances()).toHaveLength(3);
  });

  it("does not count a call that the failed run never reached as done", async () => {
    const { h, tell } = await createAgentHarness({ settings: { max_seconds_per_run: 20 } });
    await h.tick();
    h.network.intercept("vast", () => h.clock.sleep(25 * SECOND_MS).then(() => refuses(503, "Busy")));
    const page: Call = ["send_alert", { severity: "critical", text: "Help" }];
    await tell(
      "Note it, rent, and page me",
      calls(["remember", { text: "Noted" }], ["read_offers", {}], page),
    );
    expect(await h.alerts()).toEqual([]);
    expect((await agentStatus(h.ctx)).waiting_messages).toMatchObject([
      { already_done: ['remember {"text":"Noted"}'] },
    ]);
  });
});

describe("the record", () => {
  it("names the author on the request, on what its approval rents, and after a wake", async () => {
    const { h, nextRun } = await createAgentHarness({ settings: { autonomy: "approve" } });
    await h.tick();
    await sendMessage(h.ctx, "Rent 2 in a minute", "operator:ann");
    await nextRun(calls(["schedule_wake", { in_seconds: 60, reason: "Rent" }]));
    await nextRun(RENT_TWO);
    await approve(h.ctx, (await h.actions())[0]?.id ?? 0, "operator");
    expect((await h.actions()).map(({ author }) => author)).toEqual(Array(3).fill("operator:ann"));
  });

  it("takes back a revoked author's messages, even the one that a run has", async () => {
    const { h, model, nextRun } = await createAgentHarness();
    await h.tick();
    await sendMessage(h.ctx, "Rent twenty", "operator:ann");
    await sendMessage(h.ctx, "Hello", "operator:bo");
    await sendMessage(h.ctx, "Rent thirty", "operator:ann");
    const revoke = () =>
      h.clock.during(() => takeBackAll(h.ctx, "operator:ann").then(() => RENT_TWO.clone()));
    expect(await nextRun(revoke)).toMatchObject({ status: "cancelled" });
    expect(textsOf(await nextRun())).toEqual(["Hello"]);
    expect(JSON.stringify(model.last)).not.toMatch(/twenty|thirty/);
    expect([await h.actions(), await h.db.trigger.count({ where: { runId: null } })]).toEqual([[], 0]);
  });

  it("shows that a cancelled run paged the operator, and does not page again", async () => {
    const { h, model, tell, nextRun } = await createAgentHarness();
    const page = (severity: string) => calls(["send_alert", { severity, text: "Help" }]);
    const reset = () => h.clock.during(() => resetAgent(h.ctx, "operator").then(() => ANSWER.clone()));
    expect(await tell("Page me", page("critical"), reset)).toMatchObject({
      status: "cancelled",
      verdict: { action: true },
    });
    expect(await nextRun(page("info"))).toMatchObject({ verdict: { action: false } });
    expect(openingOf(model.last)).toContain("1 in all: send_alert");
    expect(latestResults(model.last)[0]).toMatch(/^409 already_open/);
    expect(await h.alerts()).toMatchObject([{ severity: "critical" }]);
  });

  it("gives up the reply's room and none of the history to a small window, and says so once", async () => {
    const { h, model, tell } = await createAgentHarness();
    await tell("Talk", says(`${chatter(1, 1_800)} ${verdict()}`));
    await h.set({ max_reply_tokens: 32_000 });
    model.otherwise = (request) =>
      requestTokens(request) + Number(request.max_tokens) > 32_768
        ? refuses(400, "This model's maximum context length is 32768 tokens.")
        : ANSWER.clone();
    await tell("Again");
    await h.db.alert.updateMany({ data: { openKey: null } });
    await tell("And again");
    expect(model.requests.slice(1).map((request) => request.max_tokens)).toEqual([32_000, 16_000, 16_000]);
    for (const request of model.requests.slice(1))
      expect(JSON.stringify(request)).toContain(chatter(1, 1_800));
    expect(await h.alerts()).toMatchObject([{ kind: "reply_room" }]);
  });
});
