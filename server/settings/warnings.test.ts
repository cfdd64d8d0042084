import { expect, it } from "vitest";
import { withDefaults } from "./defaults";
import { settingWarnings } from "./warnings";

it.each([
  [{}, []],
  [{ workload: "generic", worker_command: "run" }, []],
  [{ max_startup_minutes: 10 }, ["max_startup_minutes"]],
  [{ wait_target_minutes: 10 }, ["wait_target_minutes"]],
  [{ wait_target_minutes: 10, min_instances: 1 }, []],
  [{ max_unattended_minutes: 5, tick_seconds: 600 }, ["max_unattended_minutes"]],
])("given %j, warns of %j", (chosen, keys) => {
  expect(Object.keys(settingWarnings(withDefaults(chosen)))).toEqual(keys);
});
