import { readdirSync } from "node:fs";
import AxeBuilder from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { expect } from "./support/fixtures";
import { type Live, liveTest } from "./support/live";

const PHONE = { width: 390, height: 844 };
const DESKTOP = { width: 1440, height: 900 };

/** Read from the folder, so that a new page cannot be left out. */
const PATHS = readdirSync("app", { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith("page.tsx"))
  .map((file) => `/${file.replace(/\(\w+\)\/|\/?page\.tsx$/g, "")}`)
  .sort();

/** What a page shows only by its parameters. */
const PANES = ["/fleet?instance=1", "/activity?action=1"];
const VIEWS = [...PANES, "/offers?view=hosts"];

/** Text with nowhere to break, as labels and images really have. */
const LONG = "unbroken_".repeat(12);

// Fills the pages with a machine at work, an unmanaged instance, a ban, an agent run and a request.
async function prepare(live: Live) {
  const { world, product } = live;
  world.addJobs(900);
  world.addJobs(30, { inMinutes: 40, announced: true });
  world.addOwnWorker(LONG, 60);
  await live.set({
    autonomy: "auto",
    max_instances: 1,
    max_dollars_per_day: 50,
    worker_image: `acme/${LONG}`,
  });
  await product.api("PUT", "/api/bans/7", { hours: 24, reason: LONG });
  await product.api("POST", "/api/agent/message", { text: `How is ${LONG}?` });
  await expect.poll(() => live.get("/api/fleet")).toMatchObject({ instances: [{ state: "running" }] });

  world.addForeignInstance(LONG);
  await product.api("POST", `/api/instances/${world.rentals[0].id}/diagnose`);
  await live.set({ autonomy: "approve", max_instances: 3 });
  await expect
    .poll(() => live.get("/api/overview"))
    .toMatchObject({ approvals: { length: 1 }, unmanaged_instances: 1 });
  // The pages now hold still while they are checked.
  await live.set({ tick_seconds: 600 });
}

const test = liveTest({ agent: true, prepare });
test.use({ viewport: PHONE });

async function seriousFindings(axe: AxeBuilder) {
  const { violations } = await axe.analyze();
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html.slice(0, 200)} ${node.failureSummary}`),
    );
}

/** The page itself, and any part of it that would scroll sideways. */
function sidewaysScrollers(page: Page) {
  return page.evaluate(() =>
    [...document.querySelectorAll("*")]
      .filter((element) => element.scrollWidth > element.clientWidth)
      .filter(
        (element) =>
          element === document.documentElement || /auto|scroll/.test(getComputedStyle(element).overflowX),
      )
      .map(
        (element) =>
          `${element.scrollWidth} px in ${element.clientWidth}: ${element.outerHTML.slice(0, 200)}`,
      ),
  );
}

for (const path of [...PATHS, ...VIEWS]) {
  test(`${path} fits a phone and has no serious accessibility fault, in light and dark`, async ({
    page,
    live,
  }) => {
    const axe = () => new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
    await page.goto(path.replace("[vastId]", String(live.world.rentals[0].id)));
    if (path !== "/sign-in") await expect(page.locator("[aria-label=Data]")).toHaveText("Up to date");
    await expect(page.locator("h1")).toBeVisible();
    await expect(page.getByRole("dialog")).toHaveCount(PANES.includes(path) ? 1 : 0);
    await expect(page.locator("[aria-label=Loading]")).toHaveCount(0);
    await expect(page.getByText(/Could not load this|could not be shown/)).toHaveCount(0);

    expect.soft(await sidewaysScrollers(page)).toEqual([]);
    expect.soft(await seriousFindings(axe().disableRules("color-contrast"))).toEqual([]);
    // Contrast is judged on a wide screen, which shows all that a phone does and the columns that it leaves out.
    await page.setViewportSize(DESKTOP);
    expect.soft(await seriousFindings(axe().withRules("color-contrast"))).toEqual([]);

    await page.emulateMedia({ colorScheme: "dark" });
    await expect(page.locator("html")).toHaveClass(/dark/);
    expect.soft(await seriousFindings(axe())).toEqual([]);
    await page.setViewportSize(PHONE);
    await expect.poll(() => sidewaysScrollers(page)).toEqual([]);
  });
}
