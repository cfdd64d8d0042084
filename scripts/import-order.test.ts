import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { importFaults, ORDER } from "./import-order";

it("finds no fault in the product", () => {
  const files = ["server", "cli", "inngest", "app", "components"]
    .flatMap((top) => readdirSync(top, { recursive: true }).map((path) => `${top}/${path}`))
    .filter((file) => /(?<!\.test)\.tsx?$/.test(file) && !file.includes("/generated/"));

  expect(files).toContain("server/actions/gate.ts");
  expect(files.flatMap((file) => importFaults(file, readFileSync(file, "utf8")))).toEqual([]);
});

it.each([
  ["server/money/a.ts", 'import { a } from "@/server/instances/save";', "instances is above money"],
  ["server/db/a.ts", 'import type {\n  Context,\n} from "@/server/context";', "context is above db"],
  ["server/tools/a.ts", 'export * from "@/server/agent/run";', "agent is above tools"],
  ["server/tools/a.ts", 'await import("@/server/agent/run");', "agent is above tools"],
  ["server/context.ts", 'import "@/server/jobs/work";', "jobs is above context"],
  ["server/api/a.ts", 'import { a } from "@/sim/world/world";', "other top folders"],
  ["server/planner/a.ts", 'import { a } from "../db/facts";', "by its `@/` path"],
  ["components/a.tsx", 'import { a } from "../server/db/facts";', "by its `@/` path"],
  ["server/market/a.ts", 'import { a } from "@/server/providers/vast/search";', "providers/types.ts"],
  ["server/providers/status.ts", 'import { a } from "./vast/search";', "providers/types.ts"],
  ["server/utils/a.ts", "", "a place in ORDER"],
])("refuses %s with %j", (file, source, fault) => {
  expect(importFaults(file, source)).toEqual([expect.stringContaining(fault)]);
});

it("has the order that the architecture page shows", () => {
  const rows = readFileSync("docs/contributing/architecture.md", "utf8").matchAll(
    /^\| `server\/(\w+)(?:\/|\.ts)` +\|/gm,
  );
  expect([...rows].map(([, part]) => part)).toEqual(ORDER);
});
