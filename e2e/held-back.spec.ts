import type { Page } from "@playwright/test";
import { expect } from "./support/fixtures";
import { liveTest } from "./support/live";

const test = liveTest({
  agent: false,
  world: { jobsPerHour: 3_600, drainPollSeconds: 0.5, stepSeconds: 0.25 },
});

// One installation meets each constraint in turn.
test.describe.configure({ mode: "serial" });

const heldBack = (page: Page) => page.getByRole("region", { name: "Why it is held back" });

test("Act by itself names a failed check and a trial of another image", async ({ page, live }) => {
  await live.set({ autonomy: "observe" });
  // Few, because the trial's worker goes on until the queue is empty.
  live.world.addJobs(3);
  await page.goto("/go-live");
  await expect
    .poll(async () => (await live.product.api("POST", "/api/readiness/trial", { max_dollars: 5 })).ok)
    .toBe(true);
  await expect(page.getByRole("region", { name: "Rent one machine" })).toContainText("Passed");

  const { offer_filter } = await live.get("/api/settings");
  await live.set({ worker_image: "acme/prover:2", offer_filter: "dph_total<0.0001" });
  await page.getByRole("button", { name: "Run the checks" }).click();
  await expect(page.getByText("No offer passes the filter.")).toBeVisible();
  await page.getByRole("button", { name: "Act by itself" }).click();
  await expect(page.getByRole("dialog")).toContainText(/failed: .*Offer filter/);
  await expect(page.getByRole("dialog")).toContainText(
    "The trial ran acme/prover:1, and worker_image is now acme/prover:2.",
  );
  await live.set({ offer_filter, worker_image: "acme/prover:1", autonomy: "approve" });
});

test("a pause is named, withdraws a proposal in its own name, and can be ended", async ({ page, live }) => {
  live.world.options.jobsPerHour = 60;
  live.world.addJobs(1_500);
  await page.goto("/");
  await expect(heldBack(page)).toContainText(/Request \d+ waits for approval until/);
  await page.getByRole("button", { name: "Pause", exact: true }).click();
  await expect(heldBack(page)).toContainText("Fleetwarden is paused.");
  await expect(page.getByRole("region", { name: "How things stand" })).toContainText("renting is paused");

  await page.goto("/approvals");
  const earlier = page.getByRole("region", { name: "Earlier requests" });
  await expect(earlier.getByRole("row").nth(1)).toContainText(/Fleetwarden is paused.*Withdrawn/);
  await page.goto("/alerts");
  await expect(page.getByText(/jobs wait\. Fleetwarden is paused/)).toBeVisible();
  await expect(page.getByText("No machine can be added")).toHaveCount(0);

  await page.goto("/");
  await heldBack(page).getByRole("button", { name: "End the pause" }).click();
  await expect(heldBack(page)).toContainText("waits for approval");
});

test("a rejection is named, with its end, and can be undone", async ({ page }) => {
  await page.goto("/approvals");
  await page.getByRole("button", { name: "Reject" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Reject" }).click();
  await expect(page.getByText("Nothing waits for approval")).toBeVisible();

  await page.goto("/");
  await expect(heldBack(page)).toContainText(
    /was rejected, so the planner does not ask again until .* UTC.*Ends in/,
  );
  await expect(page.getByText("No machine can be added")).toHaveCount(0);
  await heldBack(page).getByRole("button", { name: "Undo the rejection" }).click();
  await expect(heldBack(page)).toContainText("waits for approval");
});

test("a full max_instances says how many are in use, on the page and in `status`", async ({ page, live }) => {
  await live.set({ autonomy: "auto", max_instances: 3, max_dollars_per_hour: 10 });
  await page.goto("/");
  await expect(heldBack(page)).toContainText("3 of 3 instances are in use under max_instances.");
  await expect(page.getByText("No machine can be added: 3 of 3 instances are in use")).toBeVisible();
  expect((await live.product.run(["status"])).stdout).toMatch(/^Held back +3 of 3 instances are in use/m);
});

test("the day's cap is named, with what is left of it, far below the hourly cap", async ({ page, live }) => {
  // Two hours at the present rate is too little to grow on, at any time of day.
  const { dollars_per_hour } = await live.get("/api/overview");
  const value = Math.ceil(200 * dollars_per_hour) / 100;
  await live.set({ max_instances: 20, max_dollars_per_day: value });
  await page.goto("/");
  await expect(heldBack(page)).toContainText(
    /\$\d+\.\d+ is left of max_dollars_per_day .*It starts afresh at/,
  );
  expect(await live.get("/api/overview")).toMatchObject({
    max_dollars_per_hour: 10,
    constraint: { setting: "max_dollars_per_day", value, until: expect.stringContaining("T00:00") },
  });
});
