import { readFile } from "node:fs/promises";
import { expect } from "./support/fixtures";
import { liveTest } from "./support/live";

const test = liveTest({ agent: false });

// One fleet's day, in order: each test goes on from where the last left it.
test.describe.configure({ mode: "serial" });

test("observe shows what would have been done, and the console says that the agent is off", async ({
  page,
  live,
}) => {
  await live.set({ autonomy: "observe" });
  live.world.addJobs(900);
  await page.goto("/");
  await expect(page.getByRole("region", { name: "What would have been done" })).toContainText(
    "Rent 2 machines",
  );
  await expect(page.getByText("The agent is off")).toBeVisible();
  await expect(page.getByRole("region", { name: "Sandbox" })).toHaveCount(0);
  expect(live.world.rentals).toEqual([]);
});

test("a request is approved, and the next is rejected with a note", async ({ page, live }) => {
  await page.goto("/approvals");
  await expect(page.getByText("Nothing waits for approval")).toBeVisible();
  await live.set({ autonomy: "approve", max_instances: 1 });

  const request = page.getByRole("region", { name: "Rent 1 machine" });
  await expect(request).toContainText(/The planner.*900 jobs.*\+\$\d\.\d\d\/h.*Expires.*Jobs waiting900/);
  expect(live.world.rentals).toEqual([]);
  await request.getByRole("button", { name: "Approve" }).click();
  await expect.poll(() => live.world.rentals.length).toBe(1);
  const earlier = page.getByRole("region", { name: "Earlier requests" });
  await expect(earlier).toContainText("Approved");

  await live.set({ max_instances: 2 });
  await request.getByRole("button", { name: "Reject" }).click();
  await page.getByLabel("Note").fill("One is enough <b>tonight</b>");
  // The planner replaces its proposal while the note is being written.
  await live.set({ max_instances: 3 });
  await expect(page.getByRole("dialog", { name: "Reject: Rent 2 machines" })).toBeVisible();
  const rejections: string[] = [];
  page.on("request", (sent) => sent.url().includes("actions.reject") && rejections.push(sent.url()));
  // A click fails if it falls between two proposals, and is then made again.
  await expect(async () => {
    rejections.length = 0;
    await page.getByRole("dialog").getByRole("button", { name: "Reject" }).dblclick();
    await expect(page.getByRole("dialog")).toBeHidden({ timeout: 20_000 });
  }).toPass({ timeout: 90_000 });
  await expect(earlier.getByRole("row").filter({ hasText: "Rejected" })).toContainText(
    "One is enough <b>tonight</b>",
  );
  await expect(page.getByText("Nothing waits for approval")).toBeVisible();
  expect([live.world.rentals.length, rejections.length]).toEqual([1, 1]);
  await live.set({ max_instances: 2 });
});

test("banning a banned host keeps the ban's end and reason", async ({ page, live }) => {
  await live.product.api("PUT", "/api/bans/77", { hours: 8_760, reason: "It overheats." });
  await page.goto("/offers?view=hosts");
  await page.getByRole("button", { name: "Ban a host" }).click();
  await page.getByLabel("Host", { exact: true }).fill("77");
  await expect(page.getByRole("dialog")).toContainText("already banned");
  await page.getByRole("button", { name: "Change the ban" }).click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
  const [ban] = (await live.get("/api/bans")).bans;
  expect(ban.reason).toBe("It overheats.");
  expect(Date.parse(ban.expires_at) - Date.now()).toBeGreaterThan(364 * 86_400_000);
});

test("a bad address has a way back", async ({ page }) => {
  await page.goto("/costs?month=13");
  await page.getByRole("link", { name: "Show the whole page" }).click();
  await expect(page.getByLabel("Month")).toBeVisible();
});

test("an instance that is not ours stands apart until it is adopted", async ({ page, live }) => {
  const { id } = live.world.addForeignInstance("from-the-old-tool");
  await page.goto("/fleet");
  const managed = page.getByRole("table", { name: "Managed instances", exact: true });
  const unmanaged = page.getByRole("region", { name: "Not managed" });
  await expect(unmanaged).toContainText("from-the-old-tool");
  await expect(managed).not.toContainText(String(id));

  await unmanaged.getByRole("button", { name: "Adopt" }).click();
  await page
    .getByRole("dialog", { name: `Adopt instance ${id}?` })
    .getByRole("button", { name: "Adopt" })
    .click();
  await expect(managed).toContainText(String(id));
  await expect(unmanaged).toHaveCount(0);
});

test("the order, the filter and the open row survive a reload", async ({ page, live }) => {
  const [first, second] = live.world.rentals.map(({ id }) => String(id));
  await page.goto("/fleet?sort=instance");
  const rows = page.locator("tbody tr");
  await expect(rows).toContainText([first, second]);
  await page.getByRole("button", { name: "Instance", exact: true }).click();
  await page.getByRole("searchbox").fill("old-tool");
  await expect(rows).toHaveCount(1);
  await rows.getByRole("button", { name: second }).press("Enter");
  await expect(page).toHaveURL(/instance=\d/);

  await page.reload();
  await expect(page.getByRole("dialog", { name: `Instance ${second}` })).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("searchbox")).toHaveValue("old-tool");
});

test("destroying names the instances, and offers a diagnosis or force when there is no fresh one", async ({
  page,
  live,
}) => {
  const [first, second] = live.world.rentals.map(({ id }) => id);
  await page.goto("/fleet");
  await page.getByRole("button", { name: "Pause" }).click();
  await expect(page.getByText("Paused.")).toBeVisible();
  await expect(page.getByRole("row").filter({ hasText: "1 job in hand" })).toHaveCount(2);

  await page.getByLabel(`Select ${first}`).check();
  await page.getByRole("button", { name: "Destroy" }).click();
  const dialog = page.getByRole("dialog", { name: `Destroy instance ${first}?` });
  await dialog.getByRole("button", { name: "Destroy" }).click();
  await dialog.getByRole("button", { name: "Diagnose first" }).click();
  await expect(dialog.getByRole("list", { name: "Findings" })).toContainText(String(first));
  await dialog.getByRole("button", { name: "Cancel" }).click();
  expect(live.world.rentals).toHaveLength(2);

  // The one that was diagnosed is accepted at once, and the question remains for the other alone.
  await page.getByLabel("Select all").check();
  await page.getByRole("button", { name: "Destroy" }).click();
  await page
    .getByRole("dialog", { name: "Destroy 2 instances?" })
    .getByRole("button", { name: "Destroy" })
    .click();
  await page
    .getByRole("dialog", { name: `Destroy instance ${second}?` })
    .getByRole("button", { name: "Force destroy" })
    .click();
  await expect.poll(() => live.world.rentals.map(({ id }) => id)).not.toContain(second);
});

test("the ledger is filtered, and exported as it is filtered", async ({ page }) => {
  await page.goto("/activity");
  await page.getByLabel("Status").selectOption("rejected");
  await expect(page.locator("tbody tr")).toHaveCount(1);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Export CSV" }).click(),
  ]);
  const lines = (await readFile(await download.path(), "utf8")).trim().split("\r\n");
  expect(lines).toEqual([expect.stringContaining("id,"), expect.stringContaining("One is enough")]);
});

test("a bad setting is explained beside its field, and nothing is saved or lost", async ({ page, live }) => {
  await page.goto("/settings");
  const filter = page.getByLabel("offer_filter", { exact: true });
  const cap = page.getByLabel("max_dollars_per_day", { exact: true });
  await cap.fill("40");
  await filter.fill("gpu_rom>12");
  await page.getByLabel("max_instances", { exact: true }).fill("1e30");
  await page.getByLabel("jobs_per_hour", { exact: true }).fill("many");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(filter).toHaveAttribute("aria-invalid", "true");
  await expect(filter).toHaveAccessibleDescription(/gpu_rom/);
  await expect(page.getByText("Nothing was saved: 3 errors")).toBeVisible();
  await expect(page.getByText(/^must be at most/)).toBeVisible();
  await expect(cap).toHaveValue("40");
  expect(await live.get("/api/settings")).toMatchObject({ max_dollars_per_day: null });

  await filter.fill("gpu_ram>12");
  await page.getByLabel("max_instances", { exact: true }).fill("2");
  await page.getByLabel("jobs_per_hour", { exact: true }).fill("50");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByRole("region", { name: "Unsaved changes" })).toHaveCount(0);
  await page.getByRole("radio", { name: "History" }).click();
  await expect(page.getByRole("row").filter({ hasText: "max_dollars_per_day" })).toContainText(
    /from null to 40.*operator/,
  );
});

test("an export that was edited on Windows is imported for review", async ({ page, live }) => {
  await page.goto("/settings");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Export" }).click(),
  ]);
  const exported = await readFile(await download.path(), "utf8");
  const edited = `\ufeff${exported.replace('"max_instances": 2', '"max_instances": " 7 "').replaceAll("\n", "\r\n")}`;
  await page
    .getByLabel("Settings file")
    .setInputFiles({ name: "night.json", mimeType: "application/json", buffer: Buffer.from(edited) });

  await expect(page.getByRole("region", { name: "Unsaved changes" })).toContainText("1 unsaved change");
  expect(await live.get("/api/settings")).toMatchObject({ max_instances: 2 });
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect.poll(() => live.get("/api/settings")).toMatchObject({ max_instances: 7 });
});

test("a lost connection is shown, and the page catches up by itself", async ({ page, live }) => {
  await page.goto("/");
  const freshness = page.getByRole("status", { name: "Data" });
  await expect(freshness).toHaveText("Up to date");
  await expect(page.getByRole("region", { name: "How things stand" })).toBeVisible();

  await live.product.stop("SIGKILL");
  await expect(freshness).toHaveText("Reconnecting");
  await expect(page.getByText("The connection is lost.")).toBeVisible();
  await expect(page.getByRole("region", { name: "How things stand" })).toBeVisible();

  await live.product.start();
  await expect(freshness).toHaveText("Up to date");
  await expect(page.getByText("The connection is lost.")).toHaveCount(0);
  await live.set({ paused: false });
  await expect(page.getByRole("button", { name: "Pause" })).toBeVisible();
});

test("Stop all asks first, and stays open until vast.ai has confirmed it", async ({ page, live }) => {
  await live.set({ autonomy: "auto", min_instances: 1 });
  await expect.poll(() => live.world.rentals.length, { timeout: 60_000 }).toBeGreaterThan(0);
  await page.goto("/");
  await page.getByRole("button", { name: "Stop all" }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText(/Pause, and destroy \d+ machine/);
  await dialog.getByRole("button", { name: "Destroy everything" }).click();
  await expect(dialog).toContainText("nothing of ours is rented", { timeout: 60_000 });
  expect(live.world.rentals).toEqual([]);
  await dialog.getByRole("button", { name: "Close" }).click();
  await expect(page.getByRole("button", { name: "Resume" })).toBeVisible();
});
