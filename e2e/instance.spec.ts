import { expect, test } from "./support/fixtures";

const PATIENTLY = { timeout: 120_000 };

test("an instance's page follows it from a healthy finding to a failed one, with evidence and logs", async ({
  page,
  product,
}) => {
  // Enough work to keep it busy, and a pause so that it is not healed before the page has been read.
  await product.api("POST", "/api/sandbox/work", { jobs: 2_000 });
  const working = async (): Promise<number | undefined> => {
    const { instances } = await (await product.api("GET", "/api/fleet")).json();
    return instances.find((instance: { jobs_completed: number }) => instance.jobs_completed > 0)?.vast_id;
  };
  await expect.poll(working, PATIENTLY).toBeDefined();
  await product.api("PATCH", "/api/settings", { paused: true });
  await page.goto(`/fleet/${await working()}`);
  const card = (name: string) => page.getByRole("region", { name, exact: true });

  await expect(card("Stages")).toContainText(/Parameters.*Benchmark.*Running/);
  await expect(card("Actions")).toContainText("Rent");
  await page.getByRole("button", { name: "Diagnose" }).click();
  await expect(card("Diagnosis")).toContainText("It is completing its jobs", PATIENTLY);
  await expect(card("Pipeline")).toContainText("porep-");

  await page.getByRole("button", { name: "All the evidence" }).click();
  await expect(page.getByRole("dialog")).toContainText("cuzk-daemon: up");
  await page.keyboard.press("Escape");

  const lines = page.getByRole("log");
  await page.getByLabel("Search the logs").fill("PROOF assembled");
  await expect(lines).not.toContainText("fetching the parameters");
  const shown = await lines.innerText();
  await expect.poll(() => lines.innerText(), PATIENTLY).not.toBe(shown);

  await product.api("POST", "/api/sandbox/kill-workers");
  await expect(card("Diagnosis")).toContainText(/Failed.*It is no longer running curio and cuzk/, PATIENTLY);

  const vastId = new URL(page.url()).pathname.split("/").at(-1);
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto("/fleet");
  await expect(page.getByRole("row").filter({ hasText: vastId })).not.toContainText("Running");
});

test("an id that no instance has leads back to the fleet", async ({ page }) => {
  for (const id of ["1", "not-a-number"]) {
    await page.goto(`/fleet/${id}`);
    await expect(page.getByText("No such instance")).toBeVisible();
  }
  await page.getByRole("link", { name: "Go to the fleet" }).click();
  await expect(page).toHaveURL(/\/fleet$/);
});
