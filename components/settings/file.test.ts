// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Settings files name variables in this way.
import { describe, expect, it } from "vitest";
import { REDACTED } from "@/server/core/secrets";
import { settingFields } from "@/server/reports/settings";
import { maskedSettings } from "@/server/settings/mask";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";
import { changedBy, readSettingsFile } from "./file";
import { faultsByKey, patchOf } from "./text";

const FIELDS = settingFields();

const CHANGES = {
  autonomy: "observe",
  paused: true,
  max_dollars_per_hour: 2.5,
  worker_image: "acme/prover:2",
  worker_onstart: "cd /app\necho “café” && ./run\n",
  worker_env: { NETWORK: "main" },
  wait_target_minutes_by_type: { UpdateProve: 61 },
};
const CLEAN = JSON.stringify({ ...DEFAULT_SETTINGS, ...CHANGES }, null, 2);

async function imported(file: string | Buffer) {
  return patchOf(FIELDS, await readSettingsFile(Buffer.from(file), FIELDS), DEFAULT_SETTINGS).values;
}

describe("a settings file", () => {
  it.each(
    Object.entries({
      "as it was exported": CLEAN,
      "with a byte-order mark": `\ufeff${CLEAN}`,
      "with Windows line ends, in its script too": CLEAN.replaceAll("\n", "\r\n").replaceAll("\\n", "\\r\\n"),
      "in UTF-16": Buffer.from(`\ufeff${CLEAN}`, "utf16le"),
      "in big-endian UTF-16": Buffer.from(`\ufeff${CLEAN}`, "utf16le").swap16(),
      "in the Windows code page": Buffer.from(CLEAN.replace("“", "\x93").replace("”", "\x94"), "latin1"),
      "with quoted numbers and truth values": CLEAN.replace(": 2.5", ': "2.5"').replace(
        '"paused": true',
        '"paused": "TRUE"',
      ),
      "with a quoted number inside a setting": CLEAN.replace(": 61", ': "61"'),
      "with no-break spaces": CLEAN.replace("gpu_ram>12.5 ", "gpu_ram>12.5\u00a0"),
      "with single quotes": CLEAN.replaceAll('"', "'"),
      "with quotes inside quotes": CLEAN.replace('"observe"', "\"'observe'\""),
      "with stray spaces": ` \n${CLEAN.replace('"autonomy": "observe"', '" autonomy "\u00a0:  " observe "')}\t\n\n`,
      "with a comment and a trailing comma": CLEAN.replace(/\n}$/, ", // for the night\n}"),
    }),
  )("reads the same %s", async (_, file) => {
    expect(await imported(file)).toEqual(CHANGES);
  });

  it("reads what the export command writes, and stores no variable's name as a secret", async () => {
    const yaml = `# Ours\r
queue_names:\r
  - render\r
worker_onstart: \${WORKER_ONSTART}\r
worker_ready_command: \${WORKER_READY_COMMAND}\r
queue_sql: \${QUEUE_SQL}\r
worker_command: run $\${HOME}\r
worker_env:\r
  TOKEN: \${TOKEN}`;
    const worker_env = { TOKEN: REDACTED };
    expect(await imported(yaml)).toEqual({
      queue_names: ["render"],
      worker_command: "run ${HOME}",
      worker_env,
    });
    const json = {
      status_url: "${STATUS_URL}",
      worker_onstart: "cd ${HOME}",
      worker_env: { TOKEN: "${TOKEN}" },
    };
    expect(await imported(JSON.stringify(json))).toEqual({ worker_onstart: "cd ${HOME}", worker_env });
  });

  it("reads the curly quotes of a word processor", async () => {
    expect(await imported("{“autonomy”: “auto”}")).toEqual({ autonomy: "auto" });
  });

  it("changes only the settings that it names", async () => {
    expect(await imported('{"max_dollars_per_day": 40, "max_instances": 20}')).toEqual({
      max_dollars_per_day: 40,
    });
  });

  it.each([
    ["", "The file is empty."],
    ["paused: true\n\tautonomy: auto", "is not valid YAML"],
    ["pools:\n  batch: {}", "only `fleetwarden apply` reads"],
    ["worker_image: acme/worker:${TAG}", "worker_image: names a variable"],
    ["[1]", "must hold one JSON object"],
    ['{\n"paused": true\n"autonomy": "auto"}', "not valid JSON: invalid character '\\\"' at 3:1"],
    [
      '{"max_instance": 3, "paused": "maybe"}',
      "max_instance: there is no such setting; paused: expected one of true, false",
    ],
    ['{"max_dollars_per_day": "1,500"}', "max_dollars_per_day: write it without a comma"],
    ['{"max_dollars_per_day": Infinity}', "max_dollars_per_day: expected a number"],
    ['{"worker_onstart": "curio\u00a0run"}', "worker_onstart: has a no-break space"],
    ['{"offer_filter": null}', "offer_filter: cannot be null"],
    ['{"worker_image": ["a"]}', "worker_image: expected a single value"],
    ['{"paused": true, "Paused ": false}', "is given twice"],
  ])("refuses %j and names the cause", async (file, cause) => {
    await expect(imported(file)).rejects.toThrow(cause);
  });

  it("refuses a huge file", async () => {
    await expect(imported(Buffer.alloc(1_000_001, " "))).rejects.toThrow("larger than 1 MB");
  });
});

describe("the settings form", () => {
  it("takes an empty box for null where that is allowed, and never for zero", () => {
    const stored = { ...DEFAULT_SETTINGS, max_dollars_per_day: 40 };
    expect(patchOf(FIELDS, { max_dollars_per_day: " ", max_instances: "" }, stored)).toEqual({
      values: { max_dollars_per_day: null },
      errors: { max_instances: "expected a number" },
    });
  });

  it("puts each of the server's faults beside its setting", () => {
    const message = "offer_filter: cannot read `x`; write field>value; worker_env.KEY: enter its value";
    expect(faultsByKey(message, ["worker_env", "offer_filter"])).toEqual({
      offer_filter: "cannot read `x`; write field>value",
      worker_env: "KEY: enter its value",
    });
  });
});

it("sees no change in a masked value, and one in a variable that is no secret", async () => {
  const stored = { ...DEFAULT_SETTINGS, worker_onstart: "start", worker_vars: { MODEL: "sdxl-turbo" } };
  const file = await readSettingsFile(Buffer.from(JSON.stringify(maskedSettings(stored))), FIELDS);
  expect(changedBy(FIELDS, file, [stored, maskedSettings(stored)])).toEqual([]);
  const later = { ...stored, worker_vars: { MODEL: "flux-schnell" } };
  expect(changedBy(FIELDS, file, [later, maskedSettings(later)])).toEqual(["worker_vars"]);
});
