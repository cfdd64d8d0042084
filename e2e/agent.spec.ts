import {
  calls,
  chatter,
  heldReply,
  MockModel,
  openingOf,
  refuses,
  says,
  serveModel,
  verdict,
} from "@/test/model";
import { test as base, expect, Product } from "./support/fixtures";

interface Run {
  id: number;
  status: string;
  triggers: { kind: string; detail: string }[];
}

const A_WHILE = { timeout: 120_000 };
const OBJECTIVES = "Keep the queue short, and never rent in Atlantis.";
const WAKES = Array.from({ length: 20 }, (_, n) => `Check number ${n + 1}.`);

/** The sandbox, with a model whose every reply the test decides. */
const test = base.extend<{ model: MockModel }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  model: ({}, use) => use(new MockModel()),
  product: async ({ model }, use) => {
    const served = await serveModel(model);
    const product = await new Product({ env: served.env }).start();
    await use(product);
    await product.remove();
    served.close();
  },
});

test("a reset during a run, with an overgrown conversation and 20 due wakes, loses nothing and recovers", async ({
  page,
  product,
  model,
}) => {
  test.setTimeout(480_000);
  const get = async (path: string) => (await product.api("GET", `/api/${path}`)).json();
  const set = async (patch: object) =>
    expect((await product.api("PATCH", "/api/settings", patch)).ok).toBe(true);
  const runs = async (): Promise<Run[]> => (await get("agent/runs?limit=1000")).runs;
  const entryOf = (text: string) => page.getByRole("article").filter({ hasText: text });
  const late = heldReply();

  async function say(text: string) {
    await page.getByLabel("Message to the agent").fill(text);
    await page.getByLabel("Message to the agent").press("Enter");
    await expect(entryOf(text)).toBeVisible(A_WHILE);
  }

  // A fleet of a fixed size has no machine still starting that could pass for a recovery.
  await set({ agent_interval_seconds: 3_600, debounce_seconds: 1, min_instances: 1, max_instances: 1 });
  await product.api("POST", "/api/sandbox/work", { jobs: 1_000 });
  await page.goto("/agent");

  await test.step("the operator writes objectives, and the conversation grows", async () => {
    await page.getByRole("button", { name: "Edit objectives" }).click();
    await page.getByRole("textbox", { name: "Objectives" }).fill(OBJECTIVES);
    await page.getByRole("button", { name: "Save" }).click();
    await expect(page.getByRole("region", { name: "Objectives" })).toContainText(OBJECTIVES);

    model.otherwise = says(`Old talk: ${chatter(1, 2_200)} ${verdict()}`);
    for (const text of ["First question", "Second question"]) await say(text);
    await expect(entryOf("Second question")).toContainText("Kept in context");
  });

  await test.step("a run schedules 20 wakes and hangs, with more history than the context now holds", async () => {
    model.otherwise = (request) => {
      if (request.messages.at(-1)?.role === "tool") return late.reply();
      if (!openingOf(request).includes("Keep watch")) return says(verdict());
      return calls(...WAKES.map((reason): [string, object] => ["schedule_wake", { in_seconds: 0, reason }]));
    };
    await say("Keep watch");
    await expect(page.getByRole("region", { name: "Pending wakes" }).getByRole("listitem")).toHaveCount(20);
    await expect.poll(() => late.asked).toBe(true);
    expect((await get("agent/conversation")).total_tokens).toBeGreaterThan(8_000);
    await set({ context_tokens: 6_000 });
  });

  const [hung] = (await runs()) as [Run];
  const sinceReset = model.requests.length;

  await test.step("after Reset, the next run has the next id and knows the objectives, and each wake is handled", async () => {
    model.otherwise = says(`A fresh start. ${verdict()}`);
    await page.getByRole("button", { name: "Reset", exact: true }).click();
    await page.getByRole("button", { name: "Reset conversation" }).click();
    await expect(page.getByRole("article", { name: `Run ${hung.id}`, exact: true })).toContainText(
      "Cancelled",
    );
    await expect(page.getByRole("article", { name: `Run ${hung.id + 1}`, exact: true })).toContainText(
      "A fresh start.",
    );
    late.give(calls(["launch_instance", { count: 1, reason: "A late reply" }]));

    // The cancelled message had already acted, so it is answered in a run of its own, before the wakes.
    await expect(page.getByRole("region", { name: "Pending wakes" })).toContainText("None.");
    const [first, second] = model.requests.slice(sinceReset).map((request) => JSON.stringify(request));
    for (const text of [OBJECTIVES, "Keep watch"]) expect(first).toContain(text);
    for (const text of WAKES) expect(second).toContain(`Your wake: ${text}`);
    expect(first + second).not.toContain("Old talk");
  });

  await test.step("the button and the timer both work", async () => {
    await page.getByRole("button", { name: "Trigger run now" }).click();
    await expect(entryOf("The operator asked for a run.")).toContainText("Done");

    const [pressed] = (await runs()) as [Run];
    await set({ agent_interval_seconds: 3 });
    const scheduled = async () =>
      (await runs()).filter(
        (run) => run.id > pressed.id && run.triggers.some(({ kind }) => kind === "schedule"),
      );
    await expect.poll(async () => (await scheduled()).length, A_WHILE).toBeGreaterThan(1);
  });

  await test.step("when the workers are killed, the agent sees it and the fleet recovers", async () => {
    const isServing = async () => {
      const [demand, { instances }] = [await get("demand"), await get("fleet")];
      const settled = instances.every(({ state }: { state: string }) => state === "running");
      return settled && demand.running > 0 && !demand.workers_dead;
    };
    await expect.poll(isServing, A_WHILE).toBe(true);
    // The pause keeps the workers dead until the agent has looked, however slow this machine is.
    await set({ paused: true });
    const sinceKill = model.requests.length;
    await page.getByRole("button", { name: /^Kill/ }).click();

    const sawDead = () =>
      model.requests
        .slice(sinceKill)
        .some((request) => /"workers_dead":true.*"instances":\{"running":1\}/.test(openingOf(request)));
    await expect.poll(sawDead, A_WHILE).toBe(true);
    await set({ paused: false, agent_interval_seconds: 3_600 });
    await expect.poll(isServing, A_WHILE).toBe(true);
  });

  const handled = (await runs()).flatMap((run) => run.triggers.filter(({ kind }) => kind === "wake"));
  expect(handled.map(({ detail }) => detail)).toEqual(WAKES);
  expect(JSON.stringify([await get("actions"), await get("agent/conversation")])).not.toContain(
    "A late reply",
  );
  expect(model.faults).toEqual([]);
});

test("a failing message waits in sight, and neither a draft nor a note is lost", async ({
  page,
  product,
  model,
}) => {
  await page.goto("/agent");

  await test.step("a message that fails can be seen and taken back", async () => {
    model.otherwise = refuses(404, "No such model");
    await page.getByLabel("Message to the agent").fill("Please stop renting tonight");
    await page.getByLabel("Message to the agent").press("Enter");
    const waiting = page.getByRole("list", { name: "Messages waiting" });
    await expect(waiting).toContainText(/stop renting tonight.*by operator.*It has failed/);
    await expect(page.getByRole("article").filter({ hasText: "Failed" }).first()).toContainText(
      /from operator.*stop renting tonight/,
    );
    await waiting.getByRole("button", { name: "Take this message back" }).click();
    await expect(waiting).toBeHidden();
  });

  await test.step("a draft outlasts a stray click, Escape and someone else's edit", async () => {
    const draft = page.getByRole("textbox", { name: "Objectives" });
    await page.getByRole("button", { name: "Edit objectives" }).click();
    await draft.fill("Mine");
    await page.mouse.click(5, 5);
    await expect(draft).toHaveValue("Mine");
    await page.keyboard.press("Escape");
    await product.api("PATCH", "/api/agent/memory", { objectives: "Theirs" });
    await page.getByRole("button", { name: "Edit objectives" }).click();
    await expect(page.getByRole("dialog")).toContainText("It now says: Theirs");
    await page.getByRole("button", { name: "Replace it" }).click();
    await expect(page.getByRole("region", { name: "Objectives" })).toContainText("Mine");
  });

  await test.step("a deleted note is brought back", async () => {
    await product.api("POST", "/api/agent/notes", { text: "Host 7 is slow." });
    await page.getByRole("button", { name: "Delete note 1" }).click();
    await page.getByText("1 deleted note").click();
    await page.getByRole("button", { name: "Bring back note 1" }).click();
    await expect(page.getByRole("button", { name: "Delete note 1" })).toBeVisible();
  });
});
