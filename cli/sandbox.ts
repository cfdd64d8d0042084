import { request } from "@/server/core/http";
import type { Core } from "@/server/db/core";
import { updateSettings } from "@/server/settings/update";
import { startSandbox } from "@/sim/sandbox/start";
import type { Setup } from "./core";
import { modeFolder } from "./mode";
import { type Addresses, configuredModel } from "./outside";

export interface OpenSandbox {
  addresses: Addresses;
  controlUrl: string;
  /**
   * Tells the sandbox that an operator has signed in, so that they see its first wave of jobs from the start.
   */
  visit(): Promise<void>;
}

/** Starts the sandbox. Its marketplace and queue replace the configured ones, but a real model is kept. */
export async function openSandbox({ env, closers }: Setup, core: Core): Promise<OpenSandbox> {
  const sandbox = await startSandbox({ dataDir: modeFolder(env, "sandbox"), log: core.log });
  closers.add(() => sandbox.close());
  const isNew = (await core.db.settingChange.count()) === 0;
  if (isNew) await updateSettings(core, sandbox.settings, "operator:sandbox");

  return {
    addresses: {
      vast: { url: sandbox.vastUrl, apiKey: sandbox.vastApiKey },
      demand: { DEMAND_URL: sandbox.demandUrl },
      model: configuredModel(env) ?? sandbox.model,
    },
    controlUrl: sandbox.controlUrl,
    async visit() {
      await request(fetch, `${sandbox.controlUrl}/visit`, { method: "POST" });
    },
  };
}
