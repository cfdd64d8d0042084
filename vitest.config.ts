import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig, type TestProjectInlineConfiguration } from "vitest/config";

/** A file that replaces modules needs a process of its own. The others share theirs, to load modules once. */
const MOCKING = ["sim/faults/mutants.test.ts"];

/** These wait for npm or for real time. Projects run in the order of their names, so they start first. */
const LONG = [
  "test/{real-machines,rehearsal}.test.ts",
  "test/install.test.ts",
  "cli/{crash,secrets,serve}.test.ts",
  "inngest/recovery.test.ts",
];

function project(test: TestProjectInlineConfiguration["test"]): TestProjectInlineConfiguration {
  return {
    resolve: { alias: { "@": fileURLToPath(new URL(".", import.meta.url)) } },
    test: {
      testTimeout: 240_000,
      hookTimeout: 240_000,
      setupFiles: "test/setup.ts",
      restoreMocks: true,
      ...test,
    },
  };
}

export default defineConfig({
  test: {
    // One more than the cores, because the tests that start servers spend much of their time waiting.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    projects: [
      project({ name: "long", include: LONG }),
      project({ name: "mocking", include: MOCKING }),
      project({
        name: "plain",
        include: ["**/*.test.ts"],
        exclude: ["node_modules", ".next", "dist", "e2e", ...LONG, ...MOCKING],
        isolate: false,
      }),
    ],
  },
});
