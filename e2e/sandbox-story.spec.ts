import { expect, signIn, test } from "./support/fixtures";

const A_WHILE = { timeout: 120_000 };

test.use({ signedIn: false });

test("in the sandbox, work waits, machines are rented, the agent runs, the queue drains and the machines go", async ({
  page,
  context,
  product,
}) => {
  const standing = page.getByRole("region", { name: "How things stand" });
  // The first sign-in starts the story, which does not wait for a slow browser. So the page is opened before it.
  await page.setExtraHTTPHeaders({ authorization: `Bearer ${product.token}` });
  await page.goto("/");
  await expect(page.getByRole("region", { name: "Sandbox" })).toBeVisible();
  await expect(standing).toBeVisible();
  await signIn(page, product);

  await test.step("59 proofs wait with no worker, and it reads as a cold start", async () => {
    await expect(standing).toContainText(
      /59 jobs wait; \d machines? (is|are) starting, .*due .*workers_dead/,
      A_WHILE,
    );
  });

  // A second tab follows along, and the first is never loaded again: what it shows from here on came live.
  const other = await context.newPage();
  await test.step("machines are rented", async () => {
    await other.goto("/fleet");
    await expect(other.getByRole("table", { name: "Managed instances" })).toContainText("Running", A_WHILE);
    await expect(standing).toContainText("Work is being served", A_WHILE);
    await expect(standing).not.toContainText("workers_dead");
  });

  await test.step("an agent run and its verdict appear in the timeline", async () => {
    await other.getByRole("link", { name: "Agent", exact: true }).click();
    const run = other.getByRole("article").filter({ hasText: "workers_dead" });
    await expect(run.filter({ hasText: "Verdict" }).first()).toBeVisible();
    await other.close();
  });

  await test.step("the queue drains and the machines are released", async () => {
    await expect(standing).toContainText("No job waits, and nothing is rented.", A_WHILE);
    await expect(page.getByRole("region", { name: "Recent activity" })).toContainText(/Destroy instance \d+/);
  });

  await test.step("the button brings more work", async () => {
    await page.getByRole("button", { name: "Add work" }).click();
    await expect(standing).toContainText("40 jobs wait");
  });
});
