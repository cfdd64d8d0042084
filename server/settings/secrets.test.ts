import { expect, it } from "vitest";
import { testCore } from "@/test/database";
import { maskedSettings } from "./mask";
import { readSettings } from "./read";
import { updateSettings } from "./update";

const SECRETS = {
  worker_env: { PIN: "4711", KEY: "a-long-secret", EMPTY: "" },
  worker_onstart: "open-tunnel -k hunter2 &\r\n/entrypoint.sh",
  worker_command: "node worker.js --token swordfish99",
  worker_ready_command: "curl -f http://me:letmein123@127.0.0.1:9/ready",
  queue_sql: "SELECT pending FROM dblink('password=opensesame')",
  status_url: "http://monitor:p@ss/word@127.0.0.1:9/status?key=abc&id={vast_id}",
};

it("takes a masked export back, and leaves every secret as it is", async () => {
  const core = await testCore();
  const before = await updateSettings(core, SECRETS, "operator");
  const exported = maskedSettings(before);
  expect(JSON.stringify(exported)).not.toMatch(/4711|secret|hunter|sword|letmein|sesame|ss\/word|abc/);
  expect(await updateSettings(core, exported, "operator")).toEqual(before);
  const { worker_onstart, status_url } = exported;
  expect(await updateSettings(core, { worker_onstart, status_url }, "operator")).toEqual(before);
});

it.each([
  [{ worker_command: "[redacted]" }, /worker_command: exports leave secrets out/],
  [{ status_url: "http://[redacted]@127.0.0.2/{vast_id}" }, /status_url: exports leave secrets out/],
  [{ worker_env: {}, worker_vars: { KEY: "[redacted]" } }, /worker_vars.KEY: exports leave secrets out/],
  [{ worker_vars: { KEY: "plain" } }, /worker_vars.KEY: it is in worker_env too/],
])("refuses %j", async (patch, message) => {
  const core = await testCore();
  const before = await updateSettings(core, { ...SECRETS, worker_command: null }, "operator");
  await expect(updateSettings(core, patch, "operator")).rejects.toThrow(message);
  expect(await readSettings(core)).toEqual(before);
});

it.each([
  ["+ open-tunnel -k hunter2", "+ [redacted]"],
  ["/entrypoint.sh: not found", "/entrypoint.sh: not found"],
  ["401 for swordfish99, letmein123", "401 for [redacted], [redacted]"],
  ['PIN=4711 {"PIN": "4711"}', 'PIN=[redacted] {"PIN": "[redacted]"}'],
  ["job 4711 SPIN=4711", "job 4711 SPIN=4711"],
])("logs %j as %j", async (line, logged) => {
  const core = await testCore();
  await updateSettings(core, SECRETS, "operator");
  expect(core.secrets.redact(line)).toBe(logged);
});

it("stops hiding a value that moves to worker_vars, on every replica, and hides the others still", async () => {
  const [core, replica] = [await testCore(), await testCore()];
  replica.secrets.add("the-api-key");
  await updateSettings(core, { worker_env: { MODEL: "sdxl-turbo", OLD: "a-former-secret" } }, "operator");
  await readSettings(replica);
  const line = "loading sdxl-turbo PAD_TOKEN=<pad> a-former-secret the-api-key";
  expect(replica.secrets.redact(line)).toContain("loading [redacted]");

  const worker_vars = { MODEL: "sdxl-turbo", PAD_TOKEN: "<pad>", MISTAKE: "the-api-key" };
  const moved = await updateSettings(core, { worker_env: {}, worker_vars }, "operator");
  await readSettings(replica);
  expect(replica.secrets.redact(line)).toBe("loading sdxl-turbo PAD_TOKEN=<pad> [redacted] [redacted]");
  expect(maskedSettings(moved).worker_vars).toEqual(worker_vars);
});
