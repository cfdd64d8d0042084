import { expect, it } from "vitest";
import { createToken } from "@/server/api/auth/tokens";
import { createAgentHarness } from "@/test/agent";
import { testApi } from "@/test/api";
import { createHarness } from "@/test/harness";
import { calls, says, verdict } from "@/test/model";

function clientOf(ctx: Parameters<typeof testApi>[0]) {
  const { rest } = testApi(ctx);
  return async (method: string, path: string, body?: unknown) => {
    const response = await rest(method, `/api/agent/${path}`, body);
    return { http: response.status, ...(await response.json()) };
  };
}

it("takes a message and a button press, and shows the run, the conversation and the wakes", async () => {
  const { h, nextRun } = await createAgentHarness();
  const api = clientOf(h.ctx);
  await nextRun();
  expect(await api("POST", "message", { text: "Look\u0000 later" })).toEqual({ http: 202, trigger_id: 1 });
  expect(await api("POST", "trigger")).toMatchObject({ http: 202 });
  expect(await api("GET", "status")).toMatchObject({
    state: "ok",
    waiting_messages: [{ text: "Look later" }],
  });
  await nextRun(
    calls(["schedule_wake", { in_seconds: 600, reason: "As asked" }]),
    says(`I will. ${verdict(true)}`),
  );

  expect((await api("GET", "runs")).runs).toMatchObject([
    {
      id: 2,
      status: "done",
      triggers: [{ id: 1, kind: "message" }, { kind: "button" }],
      verdict: { action: true, state_changed: false },
      kept: true,
    },
    { id: 1, status: "skipped", kept: false, tokens: 0 },
  ]);
  expect(await api("GET", "runs?limit=1")).toMatchObject({ runs: [{ id: 2 }], next_before: 2 });
  expect((await api("GET", "runs/2")).turns[0].calls[0].result).toMatch(/^Wake \d+ is due/);

  const before = await api("GET", "conversation");
  expect(before.messages.map(({ role }: { role: string }) => role)).toEqual([
    "system",
    "user",
    "assistant",
    "tool",
    "assistant",
  ]);
  expect(await api("POST", "reset")).toEqual({ http: 200, ok: true });
  expect((await api("GET", "conversation")).total_tokens).toBeLessThan(before.total_tokens);

  const { wakes } = await api("GET", "pending-wakes");
  expect(wakes).toEqual([{ id: expect.any(Number), due_at: "2026-03-02T12:15:02.000Z", reason: "As asked" }]);
  expect(await api("POST", `triggers/${wakes[0].id}/cancel`)).toMatchObject({ http: 200 });
  expect(await api("POST", "triggers/1/cancel")).toMatchObject({ http: 404, code: "not_pending" });
});

it("takes 8,000 characters, and refuses a message that is longer, blank or missing", async () => {
  const { h } = await createAgentHarness();
  const api = clientOf(h.ctx);
  for (const text of ["x".repeat(8_001), " \n\u0000", undefined, 5]) {
    expect(await api("POST", "message", { text })).toMatchObject({
      http: 400,
      message: expect.stringContaining("text"),
    });
  }
  await api("POST", "message", { text: "x".repeat(8_000) });
  expect(await h.db.trigger.findMany()).toMatchObject([{ detail: "x".repeat(8_000) }]);
});

it("edits the agent's memory within its limits, and moves the run counter only forward", async () => {
  const { h, model, nextRun } = await createAgentHarness();
  const api = clientOf(h.ctx);
  await api("POST", "notes", { text: "First" });
  await api("POST", "notes", { text: "Second" });
  await api("PATCH", "notes/2", { text: "Host 7 is slow." });
  await api("POST", "notes/1/forget");
  expect(
    await api("PATCH", "memory", {
      objectives: "Spend little.",
      fleet_snapshot: "Two on loan.",
      next_run_id: 500,
    }),
  ).toMatchObject({
    notes: [{ id: 2, text: "Host 7 is slow." }],
    next_run_id: 500,
  });
  expect(await nextRun()).toMatchObject({ id: 500, status: "done" });
  expect(model.last.messages[0]?.content).toMatch(
    /Spend little\.[\s\S]*\[2\] Host 7 is slow\.[\s\S]*Two on loan\./,
  );

  expect(await api("PATCH", "memory", { objectives: "Lost", next_run_id: 500 })).toMatchObject({
    http: 400,
    code: "run_id_used",
  });
  expect(await api("PATCH", "memory", { objectives: "x".repeat(4_001) })).toMatchObject({ http: 400 });
  expect(await api("GET", "memory")).toMatchObject({ objectives: "Spend little.", next_run_id: 501 });
});

it("refuses an edit that would overwrite another, and spends no run on unchanged text", async () => {
  const { h, nextRun } = await createAgentHarness();
  const api = clientOf(h.ctx);
  const conflict = { http: 409, code: "edit_conflict" };
  const { objectives: previous_objectives } = await api("GET", "memory");
  await api("PATCH", "memory", { objectives: "Ann's", previous_objectives });
  await nextRun();
  await api("POST", "notes", { text: "Ann's" });
  expect(await api("PATCH", "memory", { objectives: "Bo's", previous_objectives })).toMatchObject(conflict);
  expect(await api("PATCH", "notes/1", { text: "Bo's", previous_text: "Old" })).toMatchObject(conflict);
  expect(
    await api("PATCH", "memory", { fleet_snapshot: "Bo's", previous_fleet_snapshot: "Old" }),
  ).toMatchObject(conflict);

  expect(await api("PATCH", "memory", { objectives: "Ann's\n" })).toMatchObject({
    objectives: "Ann's",
    notes: [{ text: "Ann's" }],
  });
  expect(await h.db.trigger.count({ where: { runId: null } })).toBe(0);
});

it("hides a deleted note from the model, and brings it back", async () => {
  const { h, model, press } = await createAgentHarness();
  const api = clientOf(h.ctx);
  const note = { id: 1, text: "Host 7 is slow." };
  await api("POST", "notes", { text: note.text });
  expect(await api("POST", "notes/1/forget")).toMatchObject({ notes: [], forgotten_notes: [note] });
  await press();
  expect(JSON.stringify(model.last)).not.toContain(note.text);
  expect(await api("POST", "notes", { text: note.text })).toMatchObject({
    notes: [note],
    forgotten_notes: [],
  });
});

it("names the token that sent a message, and takes the message back when the token is revoked", async () => {
  const { h } = await createAgentHarness();
  const { rest } = testApi(h.ctx);
  const api = clientOf(h.ctx);
  const authorization = `Bearer ${await createToken(h.ctx, "ann", "operator", "operator")}`;
  await rest("POST", "/api/agent/message", { text: "Rent twenty" }, { authorization });
  await api("POST", "message", { text: "Hello" });
  const own = { text: "Hello", author: "operator" };
  expect((await api("GET", "status")).waiting_messages).toMatchObject([{ author: "operator:ann" }, own]);

  await rest("POST", "/api/tokens/1/revoke");
  expect((await api("GET", "status")).waiting_messages).toMatchObject([own]);
});

it("says that the agent is off when there is no model, and queues nothing", async () => {
  const h = await createHarness();
  const api = clientOf(h.ctx);
  const refusal = { http: 409, code: "agent_off", message: expect.stringContaining("OPENAI_MODEL") };
  expect(await api("POST", "trigger")).toEqual(refusal);
  expect(await api("POST", "message", { text: "Hello" })).toEqual(refusal);
  expect(await api("GET", "status")).toMatchObject({ state: "off", model: null, next_run_at: null });
  expect(await h.db.trigger.count()).toBe(0);
});
