import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { readSettingsFile } from "./settings-file";

const folder = mkdtempSync(join(tmpdir(), "fleetwarden-settings-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content) {
  writeFileSync(join(folder, "settings"), content);
  return readSettingsFile(join(folder, "settings"));
}

it.each([
  "queue_names: [render]\r\nmax_instances: 2\r\n",
  '{\n\t"queue_names": ["render"],\n\t"max_instances": 2\n}',
  Buffer.from("\uFEFFqueue_names:\n  - render\nmax_instances: 2", "utf16le"),
])("reads YAML and JSON as editors save them", (content) => {
  expect(read(content)).toEqual({ queue_names: ["render"], max_instances: 2 });
});

it.each([
  ["", /top-level keys/],
  ["max_instance: 2", /max_instance: there is no such setting/],
  ["paused: true\npaused: false", /unique at line 2/],
  ["worker_env: {TOKEN: a-secret: b}", /^(?!.*a-secret).*line 1/s],
  ["#".repeat(1_000_001), /larger than 1 MB/],
])("names what is wrong, and quotes no value (%#)", (content, message) => {
  expect(() => read(content)).toThrow(message);
});
