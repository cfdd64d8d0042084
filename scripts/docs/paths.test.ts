import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";

/** A path in the repository, in backticks. One with a placeholder in capitals is left out. */
const PATH =
  /`((?:app|bench|cli|components|deploy|docs|e2e|examples|inngest|prisma|scripts|server|sim|test|worker)\/[a-z\d./-]*)`/g;

/** The target of a Markdown link that stays within the repository. */
const LINK = /\]\((?!https?:)([^)\s]+)\)/g;

/** A page of the manual, as a message or a comment names it. */
const PAGE = /\bdocs\/[\w/-]+\.md(?:#[\w-]+)?/g;

function filesIn(folder: string, ending: RegExp): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => ending.test(name))
    .map((name) => join(folder, name));
}

function found(files: string[], pattern: RegExp): { file: string; target: string }[] {
  return files.flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(pattern)].map(([all, part]) => ({ file, target: part ?? all })),
  );
}

/** The anchors that GitHub gives to a page's headings. */
function anchorsOf(page: string): string[] {
  return found([page], /^#+ (.+)$/gm).map(({ target }) =>
    target
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

function leadsSomewhere(address: string): boolean {
  const [path = "", anchor] = address.split("#");
  return existsSync(path) && (anchor === undefined || anchorsOf(path).includes(anchor));
}

const PAGES = ["README.md", ...filesIn("docs", /\.md$/)];

it("names only paths that exist in the manual", () => {
  const mentions = found(PAGES, PATH);
  expect(mentions.map(({ target }) => target)).toContain("server/actions/gate.ts");
  expect(mentions.filter(({ target }) => !existsSync(target))).toEqual([]);
});

it("links only to pages and headings that exist", () => {
  const links = found(PAGES, LINK).map(({ file, target }) => ({
    file,
    target: target.startsWith("#") ? file + target : join(dirname(file), target),
  }));
  expect(links).toContainEqual({ file: "docs/configuration.md", target: "docs/workers.md#private-images" });
  expect(links.filter(({ target }) => !leadsSomewhere(target))).toEqual([]);
});

it("has every page that the code sends its reader to", () => {
  const sources = ["bench", "cli", "components", "server", "sim"].flatMap((top) => filesIn(top, /\.tsx?$/));
  const mentions = found(sources, PAGE);
  expect(mentions.map(({ target }) => target)).toContain("docs/curio.md");
  expect(mentions.filter(({ target }) => !leadsSomewhere(target))).toEqual([]);
});
