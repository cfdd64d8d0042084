import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { PACKAGE_ROOT } from "@/server/core/package";
import { ALERT_KINDS } from "./kinds";

it("has a section in the manual for each kind of alert, and for no other", () => {
  const manual = readFileSync(join(PACKAGE_ROOT, "docs/alerts.md"), "utf8");
  const sections = [...manual.matchAll(/^### `(\w+)`\n\n\S/gm)].map(([, kind]) => kind);
  expect(sections.sort()).toEqual(Object.keys(ALERT_KINDS).sort());
});

it("links each kind to a page of the console", () => {
  const paths = Object.values(ALERT_KINDS).map(({ path }) => path);
  expect(paths.filter((path) => !existsSync(join(PACKAGE_ROOT, "app/(console)", path, "page.tsx")))).toEqual(
    [],
  );
});
