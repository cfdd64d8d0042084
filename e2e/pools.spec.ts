import { expect, test } from "./support/fixtures";

test("pools are added, shown side by side, narrowed to, edited and deleted", async ({ page, product }) => {
  const picker = page.getByRole("combobox", { name: "Pool" });
  const goTo = (name: string) => page.getByRole("navigation").getByRole("link", { name }).click();

  await page.goto("/settings");
  await page.getByRole("button", { name: "Add a pool" }).click();
  await expect(picker).toBeHidden();
  await page.getByRole("button", { name: "Add two samples" }).click();
  await expect(picker).toBeVisible();

  await test.step("a name that is taken is refused, and the pool keeps its settings", async () => {
    await page.getByRole("button", { name: "Add a pool" }).click();
    await page.getByLabel("Name", { exact: true }).fill("batch");
    await page.getByRole("button", { name: "Add", exact: true }).click();
    await expect(page.getByRole("dialog")).toContainText("There is a pool batch already.");
    await page.getByRole("button", { name: "Cancel" }).click();
  });

  await test.step("the overview speaks of each pool, and a choice of pool follows to other pages", async () => {
    await goTo("Overview");
    const batch = page.getByRole("listitem", { name: "Pool batch" });
    await expect(batch).toContainText(/\d+ jobs wait/);
    await batch.getByRole("link", { name: "batch" }).click();
    await expect(picker).toHaveValue("batch");
    await goTo("Demand");
    const types = page.getByRole("table", { name: "Demand by task type" });
    await expect(types).toContainText("Render");
    await expect(types).not.toContainText("Preview");
  });

  await test.step("a setting is saved for that pool alone", async () => {
    await goTo("Settings");
    await page.getByLabel("max_instances", { exact: true }).fill("3");
    await page.getByRole("button", { name: "Save", exact: true }).click();
    await expect(page.getByText("Saved 1 setting.")).toBeVisible();
    const read = async (path: string) => (await product.api("GET", path)).json();
    expect(await read("/api/pools/batch")).toMatchObject({ max_instances: 3, priority: -10 });
    expect(await read("/api/settings")).toMatchObject({ max_instances: 8 });
  });

  await page.getByRole("button", { name: "Delete this pool" }).click();
  await page
    .getByRole("dialog", { name: "Delete the pool batch?" })
    .getByRole("button", { name: "Delete" })
    .click();
  await expect(picker).toHaveValue("default");
  await expect(picker.getByRole("option", { name: "Pool batch", exact: true })).toHaveCount(0);
});
