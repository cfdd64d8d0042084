import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { systemClock } from "@/server/core/clock";
import { createVastClient } from "@/server/providers/vast/client";
import { localPacer } from "@/test/pacer";
import { type Sandbox, startSandbox } from "./start";

function folder() {
  const dataDir = mkdtempSync(join(tmpdir(), "fleetwarden-sandbox-"));
  onTestFinished(() => rmSync(dataDir, { recursive: true }));
  return dataDir;
}

async function withSandbox<T>(dataDir: string, body: (sandbox: Sandbox) => Promise<T>) {
  const sandbox = await startSandbox({ dataDir });
  return body(sandbox).finally(() => sandbox.close());
}

const vastOf = ({ vastUrl, vastApiKey }: Sandbox) =>
  createVastClient({
    url: vastUrl,
    apiKey: vastApiKey,
    fetch,
    clock: systemClock,
    pacer: localPacer(systemClock),
  });

async function rentOne(sandbox: Sandbox) {
  const vast = vastOf(sandbox);
  const { offers } = await vast.search({ filter: "", diskGb: 250, excludeHostIds: [] });
  return vast.create(
    { offerId: offers[0].id, label: "w1", image: "acme/w", diskGb: 250, env: {}, onstart: "" },
    async () => {},
  );
}

describe("the sandbox", () => {
  it("opens with 59 proofs and no worker, and adds work on request", () =>
    withSandbox(folder(), async ({ demandUrl, controlUrl }) => {
      const demand = async () => (await fetch(demandUrl)).json();
      const addWork = async (url: string, body: string) =>
        (await fetch(`${url}/work`, { method: "POST", body })).status;
      expect(await demand()).toMatchObject({ pending: 59, workers: [] });
      expect(await addWork(controlUrl, '{"jobs": 11}')).toBe(200);
      expect(await addWork(controlUrl, '{"jobs": "many"}')).toBe(400);
      expect(await addWork(`${new URL(controlUrl).origin}/control`, '{"jobs": 1}')).toBe(404);
      expect(await demand()).toMatchObject({ pending: 70 });
    }));

  it("still has its instances, with an SSH port each, and its queue after a restart", async () => {
    const dataDir = folder();
    const vastId = await withSandbox(dataDir, rentOne);
    await withSandbox(dataDir, async (sandbox) => {
      const vast = vastOf(sandbox);
      const listed = [{ id: vastId, label: "w1", sshDirect: { host: "127.0.0.1" } }];
      await vi.waitFor(async () => expect(await vast.list()).toMatchObject(listed), { timeout: 30_000 });
      expect((await (await fetch(sandbox.demandUrl)).json()).pending).toBeLessThanOrEqual(59);
    });
  });

  it("begins afresh when its saved world is damaged", async () => {
    const dataDir = folder();
    await withSandbox(dataDir, rentOne);
    for (const file of readdirSync(dataDir)) writeFileSync(join(dataDir, file), "torn");
    await withSandbox(dataDir, async ({ controlUrl }) => {
      expect(await (await fetch(`${controlUrl}/state`)).json()).toMatchObject({ pending: 59, instances: [] });
    });
  });
});
