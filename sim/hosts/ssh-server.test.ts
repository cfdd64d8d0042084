import { afterAll, expect, it } from "vitest";
import { logCommand } from "@/server/diagnosis/probes/commands";
import { createSshClient } from "@/server/ssh/client";
import { generatePrivateKey } from "@/server/ssh/keys";
import type { HostCondition } from "./condition";
import { answerCommand } from "./shell";
import { createSshHosts } from "./ssh-server";
import { cuzkStatus, STATUS_PORT } from "./status";

const privateKey = generatePrivateKey();
const client = createSshClient({ privateKey, connectMs: 60_000, sessionMs: 60_000 });
const working: HostCondition = {
  nowMs: 1_800_000_600_000,
  bootedAtMs: 1_800_000_000_000,
  stage: "running",
  stageSinceMs: 1_800_000_300_000,
  progress: 1,
  jobsHeld: 2,
  jobsCompleted: 4,
  fault: null,
  ssh: "ok",
  authorizedKeys: [client.publicKey],
};
let host: HostCondition | null = working;
const hosts = createSshHosts(() => host);
afterAll(() => hosts.stop());

const command = logCommand("/var/log/cuzk.log");

async function visit(condition: HostCondition | null, hostKey: string | null = null, ssh = client) {
  host = condition;
  const addresses = [await hosts.open(7)];
  return ssh.visit({
    addresses,
    hostKey,
    commands: [command],
    statusPort: STATUS_PORT,
    signal: new AbortController().signal,
  });
}

it("answers the real client's commands and its forwarded port", async () => {
  expect(await visit(working)).toMatchObject({
    outputs: [{ text: answerCommand(working, command), complete: true }],
    statusBody: cuzkStatus(working),
  });
});

it("keeps its host key when it is opened again, unless it is told to change it", async () => {
  const first = await visit(working);
  const hostKey = first.ok ? first.hostKey : "";
  await hosts.close(7);
  expect(await visit(working, hostKey)).toMatchObject({ ok: true });
  expect(await visit({ ...working, ssh: "key_changed" }, hostKey)).toMatchObject({
    failure: "host_key_changed",
  });
});

it("refuses a key that is not attached, drops a stopped container's connections, and can hang", async () => {
  expect(await visit({ ...working, authorizedKeys: [] })).toMatchObject({ failure: "key_refused" });
  expect(await visit(null)).toMatchObject({ failure: "unreachable" });
  const impatient = createSshClient({ privateKey, connectMs: 100 });
  expect(await visit({ ...working, ssh: "hangs" }, null, impatient)).toMatchObject({ failure: "timeout" });
});
