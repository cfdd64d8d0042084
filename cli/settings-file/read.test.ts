// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Settings files name variables in this way.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { REDACTED } from "@/server/core/secrets";
import { readSettingsFile } from "./read";
import { formatSettingsFile, hiddenScriptsNote } from "./write";

const folder = mkdtempSync(join(tmpdir(), "fleetwarden-settings-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content, variables = {}) {
  writeFileSync(join(folder, "settings"), content);
  return readSettingsFile(join(folder, "settings"), variables).content;
}

it.each([
  "queue_names: [render]\r\nmax_instances: 2\r\n",
  "queue_names: [render]\rmax_instances: 2\r",
  '{\n\t"$schema": "settings.schema.json",\n\t"queue_names": ["render"],\n\t"max_instances": 2\n}',
  Buffer.from("\uFEFFqueue_names:\n  - render\nmax_instances: 2", "utf16le"),
])("reads YAML and JSON as editors save them", (content) => {
  expect(read(content)).toEqual({ queue_names: ["render"], max_instances: 2 });
});

it("lets pools share settings through an anchor", () => {
  const { pools } = read("pools:\n  a: &shared {priority: 1}\n  b: {<<: *shared, max_instances: 2}");
  expect(pools.b).toEqual({ priority: 1, max_instances: 2 });
});

it("fills in variables as values, never as YAML, and keeps a variable's text as it was typed", () => {
  const file = `max_instances: \${MAX}
worker_image: acme/worker:\${TAG}
worker_command: run --id $\${CONTAINER_ID} $HOME
worker_vars: {VERSION: 1.10, DEBUG: true}
worker_env:
  PIN: \${MAX}
  KEY: \${KEY}
  OLD: null`;
  const KEY = 'a"\npaused: true # ${MAX} $&';
  expect(read(file, { MAX: "4", TAG: "2", KEY })).toEqual({
    max_instances: 4,
    worker_image: "acme/worker:2",
    worker_command: "run --id ${CONTAINER_ID} $HOME",
    worker_vars: { VERSION: "1.10", DEBUG: "true" },
    worker_env: { PIN: "4", KEY, OLD: null },
  });
});

it.each([{}, { json: true }])(
  "reads back an export (%j), which gives each secret a variable of its own",
  (options) => {
    const exported = {
      worker_onstart: REDACTED,
      worker_command: "run ${HOME} $${HOME} $$",
      worker_env: { TOKEN: REDACTED, DATABASE_URL: REDACTED },
      pools: { "big-jobs": { worker_env: { TOKEN: REDACTED } } },
    };
    const variables = { TOKEN: "a", DATABASE_URL: "ours", WORKER_DATABASE_URL: "b", BIG_JOBS_TOKEN: "c" };
    expect(read(formatSettingsFile(exported, options), variables)).toEqual({
      ...exported,
      worker_env: { TOKEN: "a", DATABASE_URL: "b" },
      pools: { "big-jobs": { worker_env: { TOKEN: "c" } } },
    });
  },
);

it("says which scripts an export hides", () => {
  const plain = { worker_command: "work" };
  expect(hiddenScriptsNote(plain)).toBe("");
  expect(hiddenScriptsNote({ ...plain, pools: { a: { queue_sql: REDACTED } } })).toMatch(
    /\(queue_sql\).*--scripts/,
  );
});

it.each([
  ["# Nothing", /top-level keys/],
  [
    "paused: true\nmax_instance: 2",
    /line 2, max_instance: there is no such setting. Did you mean max_instances\?/,
  ],
  [
    "pools:\n  a:\n    priority: 1\n    autonomy: auto",
    /line 4, pools.a.autonomy: it holds for the whole fleet/,
  ],
  ["pools:\n  a:\n  default: {}", /line 2, pools.a: expected.*\n.*line 3, pools.default/],
  ["log_paths:\n  - /a\n  - a-secret", /line 3, log_paths.1: expected an absolute path/],
  ["paused: true\npaused: false", /line 2, paused: it is given twice/],
  ["paused: true\n---\npaused: false", /line 2: A second document/],
  ["worker_env:\n  TOKEN: ${UNSET}", /line 2, worker_env.TOKEN: the variable UNSET is not set/],
  ["pools:\n  a: {}\n  Big_one: {}", /line 3, pools.Big_one: .*cannot name a pool/],
  ["worker_env:\n  TOKEN:\n", /line 2, worker_env.TOKEN: it has no value/],
  ["pools:\n  a:\n    worker_onstart: # later", /line 3, pools.a.worker_onstart: it has no value/],
  ["worker_env: {TOKEN: ${UNSET}}", /line 1: .*put the variable in quotes/],
  ["worker_command: run ${PORT:-80}", /line 1, worker_command: .*write \$\$\{/],
  ["worker_command: “run a-secret”", /line 1, worker_command: it is in curly quotes/],
  ["worker_command: node\u00a0worker.mjs", /line 1, worker_command: it has a no-break space/],
  ["```yaml\npaused: true\n```", /line 1: Remove Markdown/],
  ['// Ours\n{"paused": true}', /line 1: A comment must begin with #/],
  ["worker_env:\n\tTOKEN: a-secret", /line 2: Tabs/],
  ["worker_env: {TOKEN: a-secret: b}", /line 1/],
  ["worker_env:\n  TOKEN: *a-secret", /line 2/],
  ["worker_env:\n  TOKEN: !a-secret", /line 2/],
  ["#".repeat(1_000_001), /larger than 1 MB/],
])("names the line and the mistake, and quotes no value (%#)", (content, message) => {
  expect(() => read(content)).toThrow(message);
  expect(() => read(content)).not.toThrow("a-secret");
});
