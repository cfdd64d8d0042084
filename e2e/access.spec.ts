import { expect, test } from "./support/fixtures";

test("a named token signs in as itself, can only look, and is signed out when it is revoked", async ({
  page,
  browser,
  product,
}) => {
  await page.goto("/tokens");
  await expect(page.getByText("No named tokens")).toBeVisible();
  await page.getByRole("button", { name: "New token" }).click();
  await page.getByLabel("Name").fill("=wall");
  await page.getByRole("button", { name: "Create" }).click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("letters, digits");
  await page.getByLabel("Name").fill("wall display");
  await page.getByRole("button", { name: "Create" }).click();
  const token = await page.getByText(/^fwt_/).innerText();
  await page.reload();
  await expect(page.getByRole("row", { name: /wall display/ })).toContainText("Read-only");
  await expect(page.getByText(/^fwt_/)).toBeHidden();

  const viewer = await (await browser.newContext()).newPage();
  await viewer.goto(`${product.url}/api/sign-in?token=${token}`);
  await expect(viewer).toHaveURL(`${product.url}/`);
  expect(await viewer.evaluate(() => document.cookie)).toBe("");
  await viewer.goto(`${product.url}/tokens`);
  await expect(viewer.getByText("Only an operator can see the tokens")).toBeVisible();
  await viewer.goto(`${product.url}/agent`);
  await expect(viewer.getByRole("button", { name: "Reset" })).toHaveAttribute("aria-disabled", "true");

  await page.getByRole("button", { name: "Revoke wall display" }).click();
  await page
    .getByRole("dialog", { name: /wall display/ })
    .getByRole("button", { name: "Revoke" })
    .click();
  await expect(page.getByRole("row", { name: /wall display/ })).toContainText("Revoked");
  await expect(viewer).toHaveURL(/\/sign-in/);
  await viewer.context().close();
});

test("a page of another origin cannot act with the operator's cookie", async ({ browser, product }) => {
  const page = await (await browser.newContext()).newPage();
  await page.goto(`${product.url}/api/sign-in?token=${product.token}`);
  // The worker port is another origin of the same site, so the browser does send the cookie.
  await page.goto(`${product.workerUrl}/`);
  const [reply] = await Promise.all([
    page.waitForResponse(`${product.url}/api/agent/reset`),
    page.setContent(
      `<form method="post" action="${product.url}/api/agent/reset"></form><script>document.forms[0].submit()</script>`,
      { waitUntil: "commit" },
    ),
  ]);
  expect(await reply.json()).toMatchObject({ code: "cross_site" });
  await page.context().close();
});

test("a script put into a page does not run", async ({ browser, product }) => {
  const page = await (await browser.newContext()).newPage();
  await page.goto(`${product.url}/sign-in`);
  const blocked = await page.evaluate(
    () =>
      new Promise((resolve) => {
        Object.assign(window, { ran: () => resolve("it ran") });
        document.addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
        document.body.insertAdjacentHTML("beforeend", '<img src="data:," onerror="ran()">');
      }),
  );
  expect(blocked).toBe("script-src-attr");
  await page.context().close();
});
