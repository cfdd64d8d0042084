import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { planRehearsal } from "./plan";

it("names the pools that it leaves out, and starts no machine for their queues", async () => {
  const folder = mkdtempSync(join(tmpdir(), "fleetwarden-plan-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const settings = join(folder, "settings.json");
  writeFileSync(
    settings,
    JSON.stringify({ pools: { chat: { queue_names: ["talk"], worker_command: "chat" } } }),
  );
  const env = { QUEUE_URL: "redis://127.0.0.1:9" };

  await expect(planRehearsal(env, { settings, yes: true })).rejects.toThrow("leaves out the pool chat");
  expect(await planRehearsal(env, { settings, workerCommand: "render", yes: true })).toMatchObject({
    settings: { worker_command: "render", ignored_queues: ["talk"] },
    notes: [expect.stringContaining("leaves out the pool chat")],
  });
});
