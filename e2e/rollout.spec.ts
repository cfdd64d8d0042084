import { expect } from "./support/fixtures";
import { liveTest } from "./support/live";

const test = liveTest({ agent: false });

test("a rotated password marks the fleet as outdated, and the button takes it back", async ({
  page,
  live,
}) => {
  await live.set({ autonomy: "auto", min_instances: 1, worker_env: { PASSWORD: "first-password" } });
  await page.goto("/fleet");
  const fleet = page.getByRole("table", { name: "Managed instances" });
  await expect(fleet).toContainText("Idle");

  await live.set({ autonomy: "approve", worker_env: { PASSWORD: "second-password" } });
  await expect(fleet).toContainText("Outdated");
  await expect(page.getByText("1 machine to go")).toBeVisible();

  await page.getByRole("button", { name: "Use the previous settings" }).click();
  await expect(fleet).not.toContainText("Outdated");
  await expect(page.getByText("Rollout under way")).toBeHidden();
});
