import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";

/** A path in the repository, in backticks. One with a placeholder in capitals is left out. */
const PATH =
  /`((?:app|bench|cli|components|deploy|docs|e2e|examples|inngest|prisma|scripts|server|sim|test|worker)\/[a-z\d./-]*)`/g;

it("names only paths that exist in the manual", () => {
  const pages = ["README.md", ...readdirSync("docs").map((name) => `docs/${name}`)];
  const mentions = pages
    .filter((page) => page.endsWith(".md"))
    .flatMap((page) => [...readFileSync(page, "utf8").matchAll(PATH)].map(([, path]) => ({ page, path })));

  expect(mentions).toContainEqual({ page: "docs/architecture.md", path: "server/actions/gate.ts" });
  expect(mentions.filter(({ path }) => !existsSync(path!))).toEqual([]);
});
