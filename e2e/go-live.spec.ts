import { readFileSync } from "node:fs";
import { expect } from "./support/fixtures";
import { liveTest } from "./support/live";

const test = liveTest({
  agent: true,
  world: { jobsPerHour: 3_600, drainPollSeconds: 0.5, stepSeconds: 0.25 },
  settings: { tick_seconds: 1 },
});

// One installation goes through the steps in order, as an operator's would.
test.describe.configure({ mode: "serial" });

test("a failed check says how to fix it, on the page and in `doctor`, and nothing is rented", async ({
  page,
  live,
}) => {
  await page.goto("/go-live");
  await page.getByRole("button", { name: "Run the checks" }).click();
  const check = (title: string) =>
    page.getByRole("listitem").filter({ has: page.getByRole("heading", { name: title }) });
  await expect(check("Worker image")).toContainText(/Failed.*Set worker_image in Settings/);
  for (const title of ["vast.ai key", "Demand source", "Offer filter", "Model"]) {
    await expect(check(title)).toContainText("Passed");
  }
  await expect(check("Worker address")).toContainText(/Warning.*Set FLEETWARDEN_WORKER_URL/);
  expect(live.slack.requests.map(({ body }) => body).join()).toContain("Test: Alerts reach this channel");
  await expect(page.getByRole("button", { name: "Start a trial" })).toBeDisabled();

  const doctor = await live.product.run(["doctor"]);
  expect(doctor.stdout).toMatch(/^FAIL +Worker image\n.*\n +Fix: Set `worker_image`/m);
  expect(doctor.status).toBe(1);

  await live.set({
    worker_image: "acme/prover:1",
    worker_onstart: "prove",
  });
  await page.getByRole("button", { name: "Run the checks" }).click();
  await expect(check("Worker image")).toContainText("Passed");
  expect(live.world.state.events).toEqual([]);
});

test("observing shows what would be rented, a trial is followed to its end, and autonomy is confirmed", async ({
  page,
  live,
}) => {
  await page.goto("/go-live");
  await page.getByRole("button", { name: "Start observing" }).click();
  await expect(page.getByRole("region", { name: "Observe for a day" })).toContainText("Observing");
  // Few, because a worker with no address for us cannot hear of its drain, and goes on until the queue is empty.
  live.world.addJobs(3);
  await expect(page.getByRole("list", { name: "What would have been done" })).toContainText(
    /Rent \d+ machine/,
  );
  expect(live.world.state.events).toEqual([]);

  await page.getByRole("button", { name: "Start a trial" }).click();
  await page.getByLabel("The most to spend").fill("0.01");
  await page.getByRole("button", { name: "Rent", exact: true }).click();
  await expect(page.getByRole("dialog")).toContainText("No offer can finish starting for $0.01");
  await page.getByLabel("The most to spend").fill("5");
  await page.getByRole("button", { name: "Rent", exact: true }).click();

  const trial = page.getByRole("region", { name: "Rent one machine" });
  await expect(trial).toContainText("Passed");
  await expect(trial.getByRole("img", { name: "Reached", exact: true })).toHaveCount(5);
  expect(live.world.state.events.map(({ kind }) => kind)).toEqual(["create", "destroy"]);

  await live.set({ paused: true });
  await page.getByRole("button", { name: "Act by itself" }).click();
  await expect(page.getByRole("dialog")).toContainText("up to 20 machines, for up to $10.00 an hour");
  await page.getByRole("dialog").getByRole("button", { name: "Act by itself" }).click();
  await expect(page.getByRole("region", { name: "Hand over" })).toContainText("Automatic");
});

test("vast-manager's saved replies are reviewed and taken over", async ({ page, live }) => {
  const { id } = live.world.addForeignInstance(null);
  await expect
    .poll(() => live.get("/api/fleet"))
    .toMatchObject({ instances: [{ vast_id: id, managed: false }] });
  await page.goto("/go-live");

  await page.getByLabel("The /status reply").fill('[{"uuid": "old"');
  await page.getByRole("button", { name: "Review the takeover" }).click();
  await expect(page.getByRole("region", { name: "Take over" })).toContainText("is not whole JSON");

  const status = [{ uuid: "old", label: `C.${id}`, runner_id: 41, state: "running", min_rate: 30 }];
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Open a file" }).first().click();
  const buffer = Buffer.from(`\ufeff${JSON.stringify(status)}\r\n`, "utf16le");
  await (await chooser).setFiles({ name: "status.json", mimeType: "application/json", buffer });
  await expect(page.getByLabel("The /status reply")).toHaveValue(/"runner_id":41/);
  await page.getByLabel("The /bad-host reply").fill('[{"machine_id": "31", "reason": "slow"}]');
  await page.getByRole("button", { name: "Review the takeover" }).click();
  await expect(page.getByRole("dialog")).toContainText("Above 41");
  await page.getByRole("button", { name: "Take over", exact: true }).click();

  await expect(page.getByText("Took over 1 instance and 1 ban.")).toBeVisible();
  expect(await live.get("/api/fleet")).toMatchObject({ instances: [{ vast_id: id, managed: true }] });
});

test("an alert reaches its channel with a link, and is acknowledged", async ({ page, live }) => {
  // Under `observe` nothing is drained, so the alert stands for as long as the test needs.
  await live.set({ autonomy: "observe", max_instances: 0 });
  await expect
    .poll(() => live.slack.requests.map(({ body }) => body).join())
    .toMatch(/over a cap.*\/settings\|Open Fleetwarden/);

  await page.goto("/alerts");
  const alert = page.getByRole("listitem").filter({ hasText: "over a cap" });
  await alert.getByRole("button", { name: "Acknowledge" }).click();
  await expect(alert).toContainText("acknowledged by operator");

  live.slack.answer = (response) => response.writeHead(404).end("no_service");
  await page.getByRole("button", { name: "Send a test" }).click();
  await expect(page.getByRole("region", { name: "Channels" })).toContainText("HTTP 404: no_service");
});

test("the trial is on the month's statement and in its CSV", async ({ page, live }) => {
  const trialId = String(live.world.state.destroyed[0].id);
  await page.goto("/costs");
  await expect(page.getByRole("table", { name: "Costs by machine" })).toContainText(trialId);
  await expect(page.getByRole("region", { name: "vast.ai's own charges" })).toContainText(
    /Difference[+-]?\$\d/,
  );

  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "Export CSV" }).click();
  expect(readFileSync(await (await download).path(), "utf8")).toContain(`,${trialId},`);
});
