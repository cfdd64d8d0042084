import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig, type TestProjectInlineConfiguration } from "vitest/config";

/** A file that replaces modules needs a process of its own. The others share theirs, to load modules once. */
const MOCKING = ["sim/faults/mutants.test.ts"];

/** It takes minutes, much of them waiting for npm. Projects run in the order of their names, so it starts first. */
const INSTALL = ["test/install.test.ts"];

function project(test: TestProjectInlineConfiguration["test"]): TestProjectInlineConfiguration {
  return {
    resolve: { alias: { "@": fileURLToPath(new URL(".", import.meta.url)) } },
    test: {
      testTimeout: 120_000,
      hookTimeout: 180_000,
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
      project({ name: "install", include: INSTALL }),
      project({ name: "mocking", include: MOCKING }),
      project({
        name: "plain",
        include: ["**/*.test.ts"],
        exclude: ["node_modules", ".next", "dist", "e2e", ...INSTALL, ...MOCKING],
        isolate: false,
      }),
    ],
  },
});
