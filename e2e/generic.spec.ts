import { readFile } from "node:fs/promises";
import { expect } from "./support/fixtures";
import { liveTest } from "./support/live";

const test = liveTest({
  agent: false,
  world: { logPushSeconds: null },
  settings: {
    workload: "generic",
    autonomy: "auto",
    worker_image: "acme/worker:1",
    worker_onstart: "start --key planted",
    worker_vars: { MODEL: "sdxl-turbo" },
    min_instances: 1,
    max_instances: 1,
    tick_seconds: 1,
  },
});

const PAGES = [
  "",
  "fleet",
  "demand",
  "offers",
  "costs",
  "what-if",
  "activity",
  "alerts",
  "go-live",
  "settings",
];

test("no page of a generic installation speaks of proofs", async ({ page, live }) => {
  live.world.addJobs(20);
  await expect.poll(() => live.get("/api/fleet")).toMatchObject({ instances: [{ state: "running" }] });
  await live.product.api("POST", "/api/offers/search");
  for (const path of [...PAGES, `fleet/${live.world.rentals[0]?.id}`]) {
    await page.goto(`/${path}`);
    await expect(page.getByRole("status", { name: "Data" })).toHaveText("Up to date");
    await expect(page.getByRole("main").locator("section, table, form").first()).toBeVisible();
    // The choice of workload names Curio, on a line of its own.
    const text = (await page.locator("body").innerText()).replace(/^curio$/m, "");
    expect(text, path).not.toMatch(/proof|\bprover|sector|cuzk|curio|filecoin/i);
  }
});

test("an export shows a changed variable, keeps a script, and pins no default", async ({ page, live }) => {
  await page.goto("/settings?view=All");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Export" }).click(),
  ]);
  const buffer = await readFile(await download.path());
  expect(buffer.toString()).not.toContain("planted");

  await live.set({ workload: "curio", worker_vars: { MODEL: "flux-schnell" } });
  await expect(page.getByLabel("worker_disk_gb", { exact: true })).toHaveValue("250");
  await page
    .getByLabel("Settings file")
    .setInputFiles({ name: "a.json", mimeType: "application/json", buffer });
  await expect(page.getByLabel("worker_vars", { exact: true })).toHaveValue(/sdxl-turbo/);
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect
    .poll(() => live.get("/api/settings"))
    .toMatchObject({
      worker_disk_gb: 60,
      worker_onstart: "start --key planted",
      worker_vars: { MODEL: "sdxl-turbo" },
    });

  await expect(page.getByRole("region", { name: "Unsaved changes" })).toHaveCount(0);
  await live.set({ startup_minutes: 10 });
  await live.set({ workload: "curio" });
  expect(await live.get("/api/settings")).toMatchObject({ jobs_per_hour: 50, startup_minutes: 10 });
  await page.getByRole("button", { name: "Use the default (50)" }).click();
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect.poll(() => live.get("/api/settings")).toMatchObject({ startup_minutes: 50 });
  await live.set({ workload: "generic" });
  expect(await live.get("/api/settings")).toMatchObject({ startup_minutes: 10 });
});
